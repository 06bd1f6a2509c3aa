// A generated kernel on the CPU: one fiber for each CUDA thread, resumed in a seeded order.
#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "codegen/kernel_source.hpp"
#include "templates/host_thread.hpp"

namespace wefft {

class LoadedHostKernel {
 public:
  LoadedHostKernel(const KernelSource& source, const std::string& binary);
  LoadedHostKernel(const LoadedHostKernel&) = delete;
  LoadedHostKernel& operator=(const LoadedHostKernel&) = delete;
  ~LoadedHostKernel();

  void launch(Index blocks, const void* arguments, std::minstd_rand& random) const;

 private:
  int threads_;
  Index shared_bytes_;
  int file_;
  void* library_ = nullptr;
  device::HostKernel entry_ = nullptr;
};

}  // namespace wefft
