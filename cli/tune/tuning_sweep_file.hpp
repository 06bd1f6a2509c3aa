// The file that lists a tuning sweep's problems and rank counts.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft::cli {

constexpr int kMostTuningSweepCases = 1000;

/// Each problem is tuned on each number of ranks.
struct TuningSweepFile {
  std::vector<Problem> problems;
  /// The rank counts ascend.
  std::vector<int> ranks;
  /// The seconds for each case.
  std::optional<double> budget;
};

/// `ranks` is the count for a file that lists none. Throws `BadRequest`, also for a problem that none of the rank
/// counts suits.
TuningSweepFile parse_tuning_sweep(std::string_view text, int ranks);

/// Cuts the text of a valid machine file down to its first `ranks` ranks. Throws `BadRequest` if it has fewer.
std::string machine_of_first(const std::string& machine, int ranks);

}  // namespace wefft::cli
