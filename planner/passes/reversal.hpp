// A long line's radix steps each move its points, and so take a second array. After a reversal of digits none does.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// With `Choices::reversal`, gives each row that is too long for a block such steps, at the cost of a sweep, or of two
/// if it is real. The length must be a * b * a, where a block holds either factor.
void reverse_digits(Schedule& schedule, const Gpu& gpu, const Choices& choices);

}  // namespace wefft
