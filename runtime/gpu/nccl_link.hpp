// NCCL sends and receives between the processes of a context.
#pragma once

#include <cuda_runtime_api.h>

#include <span>

#include "wefft/communicator.hpp"

struct ncclComm;

namespace wefft {

class NcclLink {
 public:
  /// Collective, with this process's GPU current.
  explicit NcclLink(detail::Communicator& communicator);
  NcclLink(const NcclLink&) = delete;
  NcclLink& operator=(const NcclLink&) = delete;
  /// Collective, unless the link is kept open.
  ~NcclLink();

  /// Until the process ends.
  void keep_open() { kept_open_ = true; }

  /// The data is on the GPU.
  void enqueue(std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives,
               cudaStream_t stream) const;

 private:
  ncclComm* comm_ = nullptr;
  bool kept_open_ = false;
};

}  // namespace wefft
