// Puts the steps of all local ranks into a capture, with the edges and signals that order them.
#pragma once

#include <optional>

#include "runtime/gpu/gpu_steps.hpp"

namespace wefft {

struct GraphOptions {
  /// The nodes that touch the caller's arrays become those that the tasks repoint.
  bool repointable = false;
  /// If set, only this step is captured, without any of its waits.
  std::optional<int> only_step = {};
  const StepClock* clock = nullptr;
  /// For a finish, `origin` must already wait for the start.
  Part part = Part::whole;
};

/// `origin` is being captured. The program has no MPI messages.
void capture_steps(const GpuSteps& steps, std::span<const Arguments> arguments, cudaStream_t origin,
                   const GraphOptions& options);

/// Whether exchanges run beside kernels.
bool has_overlap(const Program& program);

}  // namespace wefft
