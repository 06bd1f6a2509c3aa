// From the schedule of all ranks to the program of one.
#pragma once

#include <functional>
#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// `wave_vectors` gives the rank's modes. It is called only if operators work on a sphere.
Program write_program(const Schedule& schedule, int rank, int ranks,
                      const std::function<std::vector<WaveVector>()>& wave_vectors = {});

}  // namespace wefft
