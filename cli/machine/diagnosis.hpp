// What this build and this machine can do.
#pragma once

#include <string>
#include <vector>

#include "planner/problem/machine.hpp"
#include "wefft/context.hpp"

namespace wefft {

struct Finding {
  /// Such as "GPU", "NVRTC" or "kernel cache".
  std::string part;
  bool works = false;
  /// A version or a path; or what is wrong and how to mend it.
  std::string detail;
};

/// Tries each optional part for real. Never throws for a missing one.
std::vector<Finding> diagnose();

struct RankPlace {
  std::string host;
  /// "CPU", or the GPU's number in its process, its model and its PCI address.
  std::string device;
};

/// For each rank. Collective.
std::vector<RankPlace> locate_ranks(const Context& context);

/// This process's current GPU, or an H100 where there is none.
Gpu gpu_to_plan_for();

}  // namespace wefft
