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

struct CompileOptions {
  /// The number of ranks that will run the plan. With 0, it is taken from `machine`.
  int ranks = 0;
  /// The GPUs to compile for, such as 90 for sm_90. If the list is empty, the GPU is taken from `machine`.
  std::vector<int> architectures = {};
  /// The machine that will run the plan, as the JSON of `Context::machine` or any part of it. By default, all ranks are
  /// on one node and can map each other's memory.
  std::string machine = {};
  /// These four mean the same as in `PlanOptions`.
  Engine engine = Engine::automatic;
  Transport transport = Transport::automatic;
  std::string choices = {};
  std::optional<std::size_t> workspace_limit = {};
};

/// Writes a file for `Plan::load`, with the kernels for all ranks and both directions. It needs NVRTC.
WEFFT_API void compile_plan(const std::filesystem::path& file, const Problem& problem, const CompileOptions& options);

}  // namespace wefft
