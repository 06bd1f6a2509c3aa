// Writes a machine file from the bandwidths that `wefft doctor` has measured.
#pragma once

#include <string>
#include <vector>

#include "cli/machine/link_meter.hpp"

namespace wefft::cli {

struct MeasuredPair {
  RankPair pair;
  LinkReading reading;
};

/// Each kind of link gets the bandwidth at which the cost model gives its slowest pair's measured rate. The kinds that
/// no pair used keep theirs, and comments say which those are.
std::string measured_machine_file(Machine machine, const std::vector<MeasuredPair>& measured);

}  // namespace wefft::cli
