// The passes that every schedule goes through, whatever it was lowered from.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// It is shown the naive schedule, under the name "lowering", and then the result of each pass.
using PassObserver = std::function<void(std::string_view pass, const Schedule& schedule)>;

/// Verifies the schedule after each pass. The passes settle the choices that are still open, and may add notes.
void run_passes(Schedule& schedule, const Machine& machine, Choices& choices, std::vector<std::string>& notes,
                const PassObserver& observe = {});

}  // namespace wefft
