// The GPUs of this process's ranks, and what their plans share.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "runtime/backend/backend.hpp"
#include "runtime/gpu/cuda.hpp"
#include "runtime/gpu/nccl_link.hpp"

namespace wefft {

/// Copies between any memory that is pinned or on a GPU. It touches nothing between the runs, and can be captured.
void enqueue_copy(const StridedCopy& copy, cudaStream_t stream);

/// The lock's events belong to the first local rank's GPU.
class GpuWorkspaceLock : public WorkspaceLock {
 public:
  void acquire(cudaStream_t stream, const cuda::CaptureState& capture);
  void release(cudaStream_t stream, const cuda::CaptureState& capture);
  void wait_on_host() const { cudaEventSynchronize(passed_.get()); }

 private:
  /// This is recorded after each execution, and by each replay of a caller's graph.
  cuda::Event passed_ = cuda::make_event();
  /// Between two executions in one capture, `passed_` makes no edge of the graph, so this event does.
  cuda::Event captured_ = cuda::make_event();
  std::optional<unsigned long long> last_capture_;
};

class GpuBackend : public Backend {
 public:
  /// One rank's GPU, and the streams on which its steps are captured. Nothing else ever runs on them for long.
  struct LocalRank {
    int gpu;
    cuda::OwnedStream stream;
    /// Exchanges that overlap kernels go on this stream.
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
  std::optional<MemoryLevel> memory_level(int local) const override;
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
  std::unique_ptr<WorkspaceLock> make_workspace_lock() override;
  std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) override;

  /// Unlike `allocate`, it does not destroy the plans that graphs have let go of, which may wait for the GPU.
  Memory allocate_without_freeing(int local, std::size_t bytes) const;

  /// Makes a graph of the caller's hold `owner`, so that it can be replayed after the plan is gone.
  void keep_alive_in(cudaGraph_t graph, std::shared_ptr<void> owner);

  const LocalRank& local_rank(int local) const { return ranks_[local]; }
  Team& team() const { return team_; }
  /// There is no link until `open_nccl`.
  const NcclLink* link() const { return link_.get(); }

 private:
  Team& team_;
  std::set<int> distinct_gpus_;
  std::vector<LocalRank> ranks_;
  /// Each way has a stream, made when first needed, so that the copy engines work at once.
  std::map<CopyWay, cuda::OwnedStream> copy_streams_;
  std::unique_ptr<NcclLink> link_;
  bool has_callers_nccl_;
};

}  // namespace wefft
