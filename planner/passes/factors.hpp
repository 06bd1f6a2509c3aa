// The pass that splits long axes into factors, and gives one kernel as many factors as fit on the chip.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Follows the factors that `choices` has, and adds to it those that were open. Of its own accord it takes more
/// workspace only for an axis that cannot stay whole. It leaves an axis whole if the choices have a tile for that.
void choose_factors(Schedule& schedule, const Gpu& gpu, Choices& choices);

/// The runners-up for the entries of `Choices::factors`, for a schedule that this pass has yet to see.
std::vector<std::pair<std::string, Factoring>> other_factors(const Schedule& schedule, const Gpu& gpu,
                                                             const Choices& fixed);

}  // namespace wefft
