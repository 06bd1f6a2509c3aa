// What the CPU back end hands to each thread of a kernel.
#pragma once

namespace wefft::device {

/// One CUDA thread, which runs on a fiber.
struct CpuThread {
  unsigned index;
  unsigned block;
  unsigned blocks;
  void* shared;
  /// A list of the shared memories of the cluster's blocks.
  void* cluster_shared;
  /// Switches away, and returns once all threads of the block have called it.
  void (*barrier)(CpuThread* self);
  /// Two words that the block shares: the last even and the last odd vote in which a thread said yes.
  unsigned long long* last_yes;
  /// A number for each thread of the block, through which the lanes of a warp reach each other.
  double* lane_numbers;
  unsigned long long votes = 0;
  /// The thread has switched away to let another block run, and is at no barrier.
  bool waits_for_blocks = false;
  /// The barrier at which the thread has switched away is one of the whole cluster.
  bool waits_for_cluster = false;
};

using CpuKernel = void (*)(const void* arguments, CpuThread* thread);

}  // namespace wefft::device
