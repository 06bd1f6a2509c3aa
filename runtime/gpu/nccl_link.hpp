// NCCL sends and receives between the processes of a context.
#pragma once

#include <cuda_runtime_api.h>

#include <future>
#include <span>
#include <vector>

#include "runtime/team.hpp"

namespace wefft {

class NcclLink : private Watched {
 public:
  /// Collective.
  NcclLink(Team& team, int gpu);
  /// Borrows the caller's. Throws `BadRequest` unless it has the same ranks and GPU.
  NcclLink(Team& team, int gpu, ncclComm* callers);
  NcclLink(const NcclLink&) = delete;
  NcclLink& operator=(const NcclLink&) = delete;
  /// Collective, unless the link is kept open or the context has failed.
  ~NcclLink() override;

  /// Until the process ends.
  void keep_open() { kept_open_ = true; }

  /// NCCL connects two ranks when they first exchange, which must not happen inside a capture. This exchanges a byte
  /// with each, from and into `scratch` on the GPU, and waits.
  void greet(const std::vector<int>& receivers, const std::vector<int>& senders, const Memory& scratch) const;

  /// The data is on the GPU.
  void enqueue(std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives,
               cudaStream_t stream) const;

 private:
  void release() override;

  Watchdog& watchdog_;
  int gpu_;
  ncclComm* comm_ = nullptr;
  bool kept_open_ = false;
  std::future<void> aborting_;
};

}  // namespace wefft
