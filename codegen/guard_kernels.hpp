// The source and the arguments of the kernels in templates/guard.cuh, which GPUs in several processes run.
#pragma once

#include <vector>

#include "codegen/kernel_launch.hpp"
#include "codegen/kernel_source.hpp"

namespace wefft {

/// Returns the kernel that spoils results and, if the program has exchanges, the one that compares stamps. A program
/// that does not wait for the GPUs of other processes has neither.
std::vector<KernelSource> guard_sources(const Machine& machine, const Program& program);

/// The other ranks that the program's messages go to or come from, ascending. It compares stamps with these.
std::vector<int> link_partners(const Program& program);

/// The step after which all of the caller's arrays have been written.
int last_writing_step(const Program& program);

/// `alarm` and `executions` are addresses as the GPU sees them.
KernelLaunch make_spoiling_launch(const Program& program, std::uintptr_t alarm, std::uintptr_t executions);

}  // namespace wefft
