// Lines of which only some points exist, such as those that cross a sphere.
#pragma once

#include <optional>
#include <vector>

#include "planner/base/geometry.hpp"

namespace wefft {

/// On its *compact* side, an array has the existing points of all its lines one after another along the lines'
/// dimension. So the dimension that tells the lines apart has one point there on each rank.
struct Selection {
  /// The `count` points of a line from `lowest`, which wrap around its end, have the entries from `first`.
  struct alignas(16) Run {
    int first = 0;
    int lowest = 0;
    int count = 0;
    /// In a half sphere without entries, the line's points from this one on each stand for a pair of modes.
    int first_pair = 0;
  };

  struct Table {
    /// There is a run for each of the rank's lines.
    std::vector<Run> runs;
    /// Each point's index in the rank's compact box, or -1 for a hole. Without them, the entries are their own numbers.
    std::vector<int> entries;
  };

  /// The entries of a half sphere are 4 times the index, plus these.
  static constexpr int kConjugate = 1;
  static constexpr int kStandsForPair = 2;

  /// One dimension's length on all ranks together, and the most that it can be on this grid. See `capacities`.
  struct Length {
    Index points = 1;
    Index capacity = 0;
  };

  /// The dimension that tells the lines apart, unless all are alike, and its lengths on the two sides.
  std::optional<int> key_dim;
  Length keys = {};
  Length compact_keys = {};
  Length compact = {};
  /// If this is set, the selection only sorts the points into lines of this length, which are not transformed.
  std::optional<Length> sorted = {};

  bool has_entries = true;
  bool is_half_sphere = false;
  /// There is a table for each rank, or one for all.
  std::vector<Table> tables = {};

  const Table& table_of(int rank) const { return tables[tables.size() == 1 ? 0 : rank]; }
};

}  // namespace wefft
