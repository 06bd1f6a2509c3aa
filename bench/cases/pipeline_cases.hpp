// The cases of the suite `pipelines`.
#pragma once

#include <string>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft::bench {

enum class Workload { convolution, navier_stokes, local_potential };

struct PipelineCase {
  std::string name;
  Workload workload;
  Problem problem;
  int ranks = 1;
  bool is_tuned = false;
};

std::vector<PipelineCase> pipeline_cases();

/// A diffusion step with the parameter `time`, small enough that the host's part of a call shows.
Problem diffusion_problem();

}  // namespace wefft::bench
