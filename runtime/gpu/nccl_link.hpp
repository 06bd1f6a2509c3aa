// NCCL sends and receives between the processes of a context.
#pragma once

#include <cuda_runtime_api.h>

#include <future>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/team/team.hpp"

namespace wefft {

class NcclLink : private Watched {
 public:
  /// Collective. If it fails anywhere, all ranks throw `Unsupported`, and the context stays usable.
  NcclLink(Team& team, int gpu);
  /// Borrows the caller's communicator. Throws `BadRequest` unless it has the same ranks and GPU.
  NcclLink(Team& team, int gpu, ncclComm* callers);
  NcclLink(const NcclLink&) = delete;
  NcclLink& operator=(const NcclLink&) = delete;
  /// Collective, unless the link is kept open or the context has failed.
  ~NcclLink() override;

  /// Leaves the communicator open until the process ends.
  void keep_open() { kept_open_ = true; }

  /// NCCL connects two ranks when they first exchange, which must not happen inside a capture. This exchanges a byte
  /// with each, from and into `scratch` on the GPU, and waits.
  void connect_to(const std::vector<int>& partners, const Memory& scratch) const;

  /// Exchanges `kMessagesInProbe` times, and returns the best time in seconds. `memory` holds both messages. It fails
  /// as the constructor does, and the link is then good only for `abandon`.
  double time(const detail::Transfer& send, const detail::Transfer& receive, const Memory& memory) const;
  /// Aborts the link, without waiting for the other ranks.
  void abandon();

  /// The data is on the GPU.
  void enqueue(std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives,
               cudaStream_t stream) const;

 private:
  std::string fault() const override;
  void release() override;

  /// A probe's thread must not ask a communicator that another has aborted.
  struct Abort {
    std::mutex mutex;
    bool has_begun = false;
  };

  Team& team_;
  Watchdog& watchdog_;
  std::shared_ptr<Abort> abort_ = std::make_shared<Abort>();
  int gpu_;
  ncclComm* comm_ = nullptr;
  bool kept_open_ = false;
  std::future<void> aborting_;
};

}  // namespace wefft
