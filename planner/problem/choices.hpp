// Everything that is free to vary without changing what a result means.
#pragma once

#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "planner/base/geometry.hpp"

namespace wefft {

/// How a block of threads transforms its lines.
struct Tile {
  /// There is a radix step for each. Their product is the length, or half of an even real length; or else the length of
  /// the convolution that computes the DFT. A kernel with several legs lists those of one after those of another.
  std::vector<int> radices;
  /// The threads that share a line, so that each holds about `length / threads_per_line` points.
  int threads_per_line = 1;
  int lines = 1;
  /// Neighbouring lines that one thread carries, to load and store them together.
  int vector_width = 1;
  /// The blocks that should fit on a multiprocessor, which caps the compiler's registers.
  int resident_blocks = 1;
  /// Whether shared memory has gaps against bank conflicts. The longest lines have no room for them.
  bool padded = true;
  /// In a kernel with operators, this many fields of each line are transformed at once, by threads of their own.
  int fields = 1;
  /// With several legs, a line stands for a brick of points, and a cluster of this many blocks shares `lines` of those.
  /// With operators, its blocks share the fields. Each block has `threads()`.
  int blocks = 1;
  /// A block has L2 fetch the tile that is this many after its own. It is 0 for none.
  int prefetch = 0;
  /// Threads sum single outputs in loops, in place of butterflies. Radices can then be of any size.
  bool looped = false;

  int threads() const { return threads_per_line * lines * fields / vector_width; }
  Index radix_product() const { return std::accumulate(radices.begin(), radices.end(), Index{1}, std::multiplies{}); }
  bool operator==(const Tile&) const = default;
};

/// A factor of the length of an axis's DFT, or all of that.
struct AxisFactor {
  int axis = 0;
  Index length = 0;

  auto operator<=>(const AxisFactor&) const = default;
};
/// The factors that each of some kernels transforms, in the order in which they run.
using Factoring = std::vector<std::vector<AxisFactor>>;

/// Heuristics fill whatever is left empty or automatic.
struct Choices {
  std::vector<int> grid = {};
  Transport transport = Transport::automatic;
  /// There is an engine for each axis, or one for all.
  std::vector<Engine> engines = {};
  /// The memory order of each local transform of the forward direction. The backward direction mirrors them.
  std::vector<Order> orders = {};
  /// Between generated kernels, rows start at multiples of this many bytes. 1 leaves them dense.
  std::optional<int> row_alignment = {};
  /// One kernel transforms the two fastest axes, the first this many planes ahead, so that the second reads from L2.
  /// 0 keeps them apart.
  std::optional<int> plane_lead = {};
  /// A key has a direction and an axis, as in "forward.2". In a pipeline the stage comes first, as in "0:forward.2".
  /// A kernel with factors is named like "forward.2+1/1", for axis 2 and the first factor of axis 1.
  std::map<std::string, Tile> tiles = {};
  /// The kernels that do not transform one whole axis, under keys like "forward" and "0:forward". Other axes stay
  /// whole.
  std::map<std::string, Factoring> factors = {};
  /// The most chunks that an exchange is cut into, so that one travels while another is computed. 1 cuts none.
  std::optional<int> chunks = {};
  /// Whether a pipeline's operators join the transforms beside them.
  std::optional<bool> fusion = {};
  /// The most slices in which kernels take the arrays that stay on one rank. 1 leaves them whole.
  std::optional<int> slices = {};
  /// Exchanges go through rings of slices that take about one part in so many of a block. 1 leaves them whole.
  std::optional<int> ring = {};
  /// Whether slabs going backward transform their last axis before their exchange.
  std::optional<bool> hoist = {};
  /// Whether long rows have their digits reversed, so that they need no second array.
  std::optional<bool> reversal = {};
  /// The most bytes of workspace. It bounds the choices that are open, and settled choices do not have it.
  std::optional<Index> workspace_limit = {};
};

/// Turns off each leaner form that the choices do not ask for, as those that 0.1.0 has stored never do.
inline Choices with_plain_forms(Choices choices) {
  choices.ring = choices.ring.value_or(1);
  choices.reversal = choices.reversal.value_or(false);
  return choices;
}

}  // namespace wefft
