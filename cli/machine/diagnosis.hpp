// What this build and this machine can do.
#pragma once

#include <string>

#include "planner/problem/machine.hpp"
#include "wefft/context.hpp"

namespace wefft {

/// Tries each optional part for real, and returns a table of those that work and those that are missing. `mpi` is the
/// text for that part.
std::string describe_build(const std::string& mpi);

/// Lists the nodes with their ranks and devices, and the libraries that can link them. Collective.
std::string describe_topology(const Context& context);

/// Describes this process's current GPU, or an H100 where there is none.
Gpu gpu_to_plan_for();

}  // namespace wefft
