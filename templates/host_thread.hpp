// What the CPU back end hands to a kernel that the host's compiler built.
#pragma once

namespace wefft::device {

/// One CUDA thread, which runs on a fiber.
struct HostThread {
  unsigned index;
  unsigned block;
  unsigned blocks;
  void* shared;
  /// Switches away, and returns once all threads of the block have called it.
  void (*barrier)(HostThread* self);
};

using HostKernel = void (*)(const void* arguments, HostThread* thread);

}  // namespace wefft::device
