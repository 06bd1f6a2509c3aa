// The file that lists a sweep's problems and rank counts.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft::cli {

constexpr int kMostSweepCases = 1000;

/// Each problem is tuned on each number of ranks.
struct SweepFile {
  std::vector<Problem> problems;
  /// Ascending.
  std::vector<int> ranks;
  /// The seconds for each case.
  std::optional<double> budget;
};

/// `ranks` stands if the file lists none. Throws `BadRequest`, also for a problem that none of the rank counts suits.
SweepFile parse_sweep(std::string_view text, int ranks);

/// The text of a valid machine file, cut down to its first `ranks` ranks. Throws `BadRequest` if it has fewer.
std::string machine_of_first(const std::string& machine, int ranks);

}  // namespace wefft::cli
