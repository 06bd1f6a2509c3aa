// The GPUs of this process's ranks, and what their plans share.
#pragma once

#include <memory>
#include <vector>

#include "runtime/backend/backend.hpp"
#include "runtime/gpu/cuda.hpp"
#include "runtime/gpu/nccl_link.hpp"

namespace wefft {

/// Its events are of the first local rank's GPU.
class GpuTurnstile : public Turnstile {
 public:
  void enter(cudaStream_t stream, const cuda::CaptureState& capture);
  void leave(cudaStream_t stream, const cuda::CaptureState& capture);
  void wait_on_host() const { cudaEventSynchronize(passed_.get()); }

 private:
  /// Recorded after each execution, and by each replay of a caller's graph.
  cuda::Event passed_ = cuda::make_event();
  /// Within one capture that makes no edge, so this one does.
  cuda::Event captured_ = cuda::make_event();
  std::optional<unsigned long long> last_capture_;
};

class GpuBackend : public Backend {
 public:
  /// One rank's GPU, and the streams on which its steps are captured. Nothing else ever runs on them for long.
  struct Lane {
    int gpu;
    cuda::OwnedStream stream;
    /// For exchanges that overlap kernels.
    cuda::OwnedStream link_stream;
    cuda::OwnedStream copy_stream;
    cuda::OwnedStream child_graph_stream;
    cuda::Event event;
  };

  GpuBackend(Team& team, const std::vector<int>& gpus, ncclComm* callers_nccl);

  Gpu gpu() const override;
  std::string gpu_id() const override;
  bool open_peer(int local, int other) override;
  void close_peer(int local, int other) override;
  std::unique_ptr<ProbeQueue> make_probe_queue(int local, std::span<std::byte> flags) override;
  NcclReadiness nccl_readiness() const override;
  std::string name() const override;
  std::unique_ptr<Compiler> compiler(int local) const override;

  Memory allocate(int local, std::size_t bytes) override;
  Memory allocate_for_call(int local, std::size_t bytes) override;
  void copy(int local, void* to, const void* from, std::size_t bytes) override;
  void synchronize(const std::function<void()>& poll = {}) override;
  void copy_in(const Staging& staging) override;
  void copy_out(const Staging& staging) override;

  SharedMemory allocate_shared(std::size_t bytes) override;
  Memory map_shared(const std::string& handle) override;
  Memory allocate_pinned(std::size_t bytes) override;
  std::unique_ptr<Copy> make_copy(CopyWay way) override;

  void begin_planning() override;
  void open_nccl() override;
  double time_nccl(const detail::Transfer& send, const detail::Transfer& receive, const Memory& memory) override;
  void drop_nccl() override;
  std::unique_ptr<Turnstile> make_turnstile() override;
  std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) override;

  /// Makes a graph of the caller's hold `owner`, so that it can be replayed after the plan is gone.
  void keep_alive_in(cudaGraph_t graph, std::shared_ptr<void> owner);

  const Lane& lane(int local) const { return lanes_[local]; }
  Team& team() const { return team_; }
  /// Null until `open_nccl`.
  const NcclLink* link() const { return link_.get(); }

 private:
  Team& team_;
  std::vector<int> distinct_gpus_;
  std::vector<Lane> lanes_;
  /// One for each way, so that the copy engines work at once. Made when first needed.
  std::map<CopyWay, cuda::OwnedStream> copy_streams_;
  std::unique_ptr<NcclLink> link_;
  bool has_callers_nccl_;
};

}  // namespace wefft
