// Making plans ahead of time, where there need be no GPU.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "wefft/error.hpp"
#include "wefft/problem.hpp"

namespace wefft {

struct CompileOptions {
  /// 0 takes the machine's.
  int ranks = 0;
  /// Compute capabilities times ten, such as 90 for sm_90. None takes the machine's.
  std::vector<int> architectures = {};
  /// JSON as `Context::machine` gives it, or any part of that. By default the ranks are peers on one node.
  std::string machine = {};
  /// As in `PlanOptions`.
  Engine engine = Engine::automatic;
  Transport transport = Transport::automatic;
  std::string choices = {};
};

/// Writes a file for `Plan::load`, with the kernels for all ranks and both directions. Needs NVRTC.
WEFFT_API void compile_plan(const std::filesystem::path& file, const Problem& problem, const CompileOptions& options);

}  // namespace wefft
