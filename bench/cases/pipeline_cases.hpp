// The cases of the suite `pipelines`.
#pragma once

#include <string>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft::bench {

enum class Workload { convolution, navier_stokes, runge_kutta, local_potential };

struct PipelineCase {
  std::string name;
  Workload workload;
  Problem problem;
  int ranks = 1;
  bool is_tuned = false;
};

std::vector<PipelineCase> pipeline_cases();

/// One evaluation of the right-hand side of Navier-Stokes on a cube, padded by 3/2: curl, product and projection.
Problem navier_stokes_stage(std::int64_t side);

/// A diffusion step with the parameter `time`, small enough that the host's part of a call shows.
Problem diffusion_problem();

}  // namespace wefft::bench
