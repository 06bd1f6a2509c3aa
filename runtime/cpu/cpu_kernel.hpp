// A generated kernel on the CPU: one fiber for each CUDA thread, resumed in a seeded order.
#pragma once

#include <memory>
#include <random>
#include <string>

#include "codegen/kernel_source.hpp"
#include "templates/cpu_thread.hpp"

namespace wefft {

class LoadedCpuKernel {
 public:
  LoadedCpuKernel(const KernelSource& source, const std::string& binary);

  void launch(Index blocks, const void* arguments, std::minstd_rand& random) const;

 private:
  /// The source without its text.
  KernelSource outline_;
  /// Kernels that were compiled into one binary share its handle.
  std::shared_ptr<void> library_;
  device::CpuKernel entry_ = nullptr;
};

}  // namespace wefft
