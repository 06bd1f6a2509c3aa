// The names of a schedule's nodes and values. They are made of fixed words, identifiers and numbers.
#pragma once

#include <string>
#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Gives text such as "fft axis 2" or "pack".
std::string label_of(const Schedule& schedule, int node);

/// Gives a name for each value that is in use. Those of the plan's own count up from "v1", in the order of the nodes.
std::vector<std::string> value_names(const Schedule& schedule);

}  // namespace wefft
