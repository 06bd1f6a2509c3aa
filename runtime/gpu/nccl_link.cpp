#include "runtime/gpu/nccl_link.hpp"

#include "build_config.hpp"
#include "planner/base/fail.hpp"
#include "runtime/backend/backend.hpp"

#if WEFFT_HAVE_NCCL
#include <nccl.h>

#include <cstring>
#include <thread>

#include "codegen/nvidia_library.hpp"
#include "runtime/gpu/cuda.hpp"
#include "runtime/team/detached.hpp"

namespace wefft {
namespace {

constexpr int kOldestNccl = 21800;
// An abort stops NCCL's kernels at once, but returns only when the graphs that hold them are gone.
constexpr std::chrono::milliseconds kAbortHeadStart{300};
constexpr std::chrono::seconds kLongestAbort{2};
// NCCL takes a minute to start on ten thousand GPUs.
constexpr std::chrono::minutes kLongestStart{5};
constexpr std::chrono::seconds kLongestProbe{30};

struct Nccl {
  NvidiaLibrary library{{"libnccl.so.2"}, build::kNcclLibraryDir};
  WEFFT_IMPORT(ncclGetVersion);
  WEFFT_IMPORT(ncclGetErrorString);
  WEFFT_IMPORT(ncclGetLastError);
  WEFFT_IMPORT(ncclGetUniqueId);
  WEFFT_IMPORT(ncclCommInitRank);
  WEFFT_IMPORT(ncclCommDestroy);
  WEFFT_IMPORT(ncclCommAbort);
  WEFFT_IMPORT(ncclCommCount);
  WEFFT_IMPORT(ncclCommUserRank);
  WEFFT_IMPORT(ncclCommCuDevice);
  WEFFT_IMPORT(ncclCommGetAsyncError);
  WEFFT_IMPORT(ncclGroupStart);
  WEFFT_IMPORT(ncclGroupEnd);
  WEFFT_IMPORT(ncclSend);
  WEFFT_IMPORT(ncclRecv);
};

const Nccl& nccl() {
  static const Nccl kLoaded;
  return kLoaded;
}

void check(ncclResult_t result, std::string_view action) {
  if (result == ncclSuccess) return;
  fail<DeviceError>("NCCL cannot {}: {} ({}). NCCL_DEBUG=WARN shows more", action, nccl().ncclGetErrorString(result),
                    nccl().ncclGetLastError(nullptr));
}

void require_success(const std::string& error) {
  if (!error.empty()) throw Unsupported(error);
}

// NCCL reports the network's errors in no other way.
ncclResult_t state_of(ncclComm_t comm) {
  ncclResult_t state = ncclSuccess;
  const ncclResult_t asked = nccl().ncclCommGetAsyncError(comm, &state);
  return asked != ncclSuccess ? asked : state == ncclInProgress ? ncclSuccess : state;
}

void exchange(ncclComm_t comm, std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives,
              cudaStream_t stream) {
  if (sends.empty() && receives.empty()) return;
  const Nccl& api = nccl();
  check(api.ncclGroupStart(), "exchange");
  // A failure inside the group comes back from its end.
  for (const detail::Transfer& send : sends) api.ncclSend(send.data, send.bytes, ncclChar, send.peer, comm, stream);
  for (const detail::Transfer& receive : receives)
    api.ncclRecv(receive.data, receive.bytes, ncclChar, receive.peer, comm, stream);
  ncclResult_t result = api.ncclGroupEnd();
  // The caller's communicator may be one that does not block.
  while (result == ncclInProgress) check(api.ncclCommGetAsyncError(comm, &result), "exchange");
  check(result, "exchange");
}

class OpenNcclLink : public NcclLink, private Watched {
 public:
  OpenNcclLink(Team& team, int gpu) : team_(team), watchdog_(team.watchdog()), gpu_(gpu) {
    ncclUniqueId id{};
    const auto first_id = std::make_shared<ncclUniqueId>();
    require_success(team.attempt(kLongestStart, [first_id, rank = team.rank()] {
      if (rank == 0) check(nccl().ncclGetUniqueId(first_id.get()), "start");
    }));
    std::string bytes(first_id->internal, sizeof id);
    team.broadcast(bytes);
    std::memcpy(&id, bytes.data(), sizeof id);
    const auto comm = std::make_shared<ncclComm_t>();
    require_success(team.attempt(kLongestStart, [=, ranks = team.size(), rank = team.rank()] {
      cuda::check(cudaSetDevice(gpu), "use the GPU");
      check(nccl().ncclCommInitRank(comm.get(), ranks, id, rank), "join the ranks");
    }));
    comm_ = *comm;
    watchdog_.watch(*this, Watchdog::Role::link);
  }

  OpenNcclLink(Team& team, int gpu, ncclComm* callers)
      : team_(team), watchdog_(team.watchdog()), gpu_(gpu), comm_(callers), kept_open_(true) {
    nccl_version();
    int ranks = 0;
    int rank = 0;
    int device = 0;
    check(nccl().ncclCommCount(comm_, &ranks), "describe the caller's communicator");
    check(nccl().ncclCommUserRank(comm_, &rank), "describe the caller's communicator");
    check(nccl().ncclCommCuDevice(comm_, &device), "describe the caller's communicator");
    if (ranks != team.size() || rank != team.rank() || device != gpu) {
      fail<BadRequest>(
          "the NCCL communicator has this process as rank {} of {} on GPU {}, and the context as rank {} of {} on GPU "
          "{}; give one that matches, or none",
          rank, ranks, device, team.rank(), team.size(), gpu);
    }
    watchdog_.watch(*this, Watchdog::Role::link);
  }

  ~OpenNcclLink() override {
    const bool failed = watchdog_.has_failed();
    watchdog_.forget(*this);
    if (aborting_.valid()) aborting_.wait_for(kLongestAbort);
    if (failed || aborting_.valid() || kept_open_) return;
    try {
      watchdog_.run_with_timeout("for the other ranks to leave NCCL", [comm = comm_, gpu = gpu_] {
        cudaSetDevice(gpu);
        nccl().ncclCommDestroy(comm);
      });
    } catch (const std::exception&) {
      // The watchdog has logged it.
    }
  }

  void keep_open() override { kept_open_ = true; }

  double time(const detail::Transfer& send, const detail::Transfer& receive, const Memory& memory) const override {
    const auto best = std::make_shared<std::chrono::duration<double>>(std::chrono::duration<double>::max());
    require_success(team_.attempt(kLongestProbe, [=, held = memory, comm = comm_, gpu = gpu_, abort = abort_] {
      cuda::check(cudaSetDevice(gpu), "use the GPU");
      const cuda::OwnedStream stream = cuda::make_stream();
      const cuda::Event arrived = cuda::make_event();
      for (int message = 0; message < kMessagesInProbe; ++message) {
        const auto start = Watchdog::Clock::now();
        std::unique_lock not_aborted(abort->mutex);
        if (abort->has_begun) return;
        // The first exchange connects, and only an abort ends that if it hangs.
        if (message == 0) not_aborted.unlock();
        exchange(comm, {&send, 1}, {&receive, 1}, stream.get());
        not_aborted = {};
        cuda::check(cudaEventRecord(arrived.get(), stream.get()), "try NCCL");
        for (bool has_arrived = false; !has_arrived; std::this_thread::yield()) {
          has_arrived = cuda::has_passed(arrived.get());
          const std::lock_guard lock(abort->mutex);
          if (abort->has_begun) return;
          check(state_of(comm), "deliver a message");
        }
        *best = std::min<std::chrono::duration<double>>(*best, Watchdog::Clock::now() - start);
      }
    }));
    return best->count();
  }

  void abandon() override {
    watchdog_.forget(*this);
    release();
  }

  void connect_to(const std::vector<int>& partners, const Memory& scratch) const override {
    watchdog_.run_with_timeout("for the other ranks to connect over NCCL", [=, comm = comm_, gpu = gpu_] {
      // What the bytes hold is of no interest.
      const auto one_byte_each = [](const std::vector<int>& peers, std::byte* byte) {
        std::vector<detail::Transfer> transfers;
        transfers.reserve(peers.size());
        for (int peer : peers) transfers.push_back({peer, byte, 1});
        return transfers;
      };
      cuda::check(cudaSetDevice(gpu), "use the GPU");
      const cuda::OwnedStream stream = cuda::make_stream();
      exchange(comm, one_byte_each(partners, scratch.get()), one_byte_each(partners, scratch.get() + 1), stream.get());
      cuda::check(cudaStreamSynchronize(stream.get()), "connect the ranks");
    });
  }

  void enqueue(std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives,
               cudaStream_t stream) const override {
    exchange(comm_, sends, receives, stream);
  }

 private:
  std::string fault() const override {
    const ncclResult_t state = state_of(comm_);
    if (state == ncclSuccess) return {};
    return fmt::format("NCCL has lost a link of rank {}: {} ({}). NCCL_DEBUG=WARN shows more", team_.rank(),
                       nccl().ncclGetErrorString(state), nccl().ncclGetLastError(nullptr));
  }

  void release() override {
    if (const std::lock_guard lock(abort_->mutex); std::exchange(abort_->has_begun, true)) return;
    aborting_ = run_detached([comm = comm_, gpu = gpu_] {
      cudaSetDevice(gpu);
      nccl().ncclCommAbort(comm);
    });
    aborting_.wait_for(kAbortHeadStart);
  }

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

}  // namespace

std::string nccl_version() {
  int version = 0;
  check(nccl().ncclGetVersion(&version), "tell its version");
  std::string text = fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  if (version < kOldestNccl) fail<Unsupported>("NCCL is {}; wefft needs 2.18 or later", text);
  return text;
}

std::unique_ptr<NcclLink> make_nccl_link(Team& team, int gpu, ncclComm* callers) {
  if (callers == nullptr) return std::make_unique<OpenNcclLink>(team, gpu);
  return std::make_unique<OpenNcclLink>(team, gpu, callers);
}

}  // namespace wefft

#else

constexpr const char* kNoNccl = "this build has no NCCL; set NCCL_ROOT and build wefft again";

std::string wefft::nccl_version() { throw Unsupported(kNoNccl); }
std::unique_ptr<wefft::NcclLink> wefft::make_nccl_link(Team&, int, ncclComm*) { throw Unsupported(kNoNccl); }

#endif
