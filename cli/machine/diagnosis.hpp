// What this build and this machine can do.
#pragma once

#include <string>
#include <vector>

#include "planner/problem/machine.hpp"
#include "wefft/context.hpp"

namespace wefft {

struct Finding {
  /// The part's name, such as "GPU", "NVRTC" or "kernel cache".
  std::string part;
  bool works = false;
  /// A version or a path if the part works, and otherwise what is wrong and how to mend it.
  std::string detail;
};

/// Tries each optional part for real. Never throws for a missing one.
std::vector<Finding> diagnose();

struct RankPlace {
  std::string hostname;
  /// The word "CPU", or the GPU's number in its process, its model and its PCI address.
  std::string device;
};

/// Returns the place of every rank. Collective.
std::vector<RankPlace> locate_ranks(const Context& context);

/// Describes this process's current GPU, or an H100 where there is none.
Gpu gpu_to_plan_for();

}  // namespace wefft
