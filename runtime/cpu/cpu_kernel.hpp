// A generated kernel on the CPU: one fiber for each CUDA thread, resumed in a seeded order.
#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "codegen/kernel_source.hpp"
#include "templates/cpu_thread.hpp"

namespace wefft {

class LoadedCpuKernel {
 public:
  LoadedCpuKernel(const KernelSource& source, const std::string& binary);
  LoadedCpuKernel(const LoadedCpuKernel&) = delete;
  LoadedCpuKernel& operator=(const LoadedCpuKernel&) = delete;
  ~LoadedCpuKernel();

  void launch(Index blocks, const void* arguments, std::minstd_rand& random) const;

 private:
  int threads_;
  Index shared_bytes_;
  int file_;
  void* library_ = nullptr;
  device::CpuKernel entry_ = nullptr;
};

}  // namespace wefft
