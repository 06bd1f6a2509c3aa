// NCCL sends and receives between the processes of a context.
#pragma once

#include <cuda_runtime_api.h>

#include <span>
#include <vector>

#include "runtime/team/team.hpp"

namespace wefft {

class NcclLink {
 public:
  /// Collective, unless the link is kept open or the context has failed.
  virtual ~NcclLink() = default;

  /// Leaves the communicator open until the process ends.
  virtual void keep_open() = 0;

  /// NCCL connects two ranks when they first exchange, which must not happen inside a capture. This exchanges a byte
  /// with each, from and into `scratch` on the GPU, and waits.
  virtual void connect_to(const std::vector<int>& partners, const Memory& scratch) const = 0;

  /// Exchanges `kMessagesInProbe` times, and returns the best time in seconds. `memory` holds both messages. It fails
  /// as `make_nccl_link` does, and the link is then good only for `abandon`.
  virtual double time(const detail::Transfer& send, const detail::Transfer& receive, const Memory& memory) const = 0;
  /// Aborts the link, without waiting for the other ranks.
  virtual void abandon() = 0;

  /// The data is on the GPU.
  virtual void enqueue(std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives,
                       cudaStream_t stream) const = 0;
};

/// Without `callers` this is collective: if it fails anywhere, all ranks throw `Unsupported`, and the context stays
/// usable. Otherwise it borrows that communicator, and throws `BadRequest` unless that has the same ranks and GPU.
std::unique_ptr<NcclLink> make_nccl_link(Team& team, int gpu, ncclComm* callers);

}  // namespace wefft
