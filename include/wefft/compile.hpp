// Making plans ahead of time, where there need be no GPU.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "wefft/error.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// Describes the job that will load a plan file from `compile_plan`.
struct CompileOptions {
  /// The number of ranks that will run the plan. With 0, it is taken from `machine`.
  int ranks = 0;
  /// The GPUs to compile for, such as 90 for sm_90. If the list is empty, the GPU is taken from `machine`.
  std::vector<int> architectures = {};
  /// The machine that will run the plan, as the JSON of `Context::machine` or any part of it. By default, all ranks are
  /// on one node and can map each other's memory.
  std::string machine = {};
  /// What computes the 1-D transforms.
  Engine engine = Engine::automatic;
  /// How data moves between ranks.
  Transport transport = Transport::automatic;
  /// Fixes some of the planner's choices, such as those of a tuning. It is the JSON of `Plan::choices`, or part of it.
  std::string choices = {};
  /// The most bytes of workspace on each rank, as in `PlanOptions`.
  std::optional<std::size_t> workspace_limit = {};
};

/// Writes a file for `Plan::load`, with the kernels for all ranks and both directions. It needs NVRTC.
WEFFT_API void compile_plan(const std::filesystem::path& file, const Problem& problem, const CompileOptions& options);

}  // namespace wefft
