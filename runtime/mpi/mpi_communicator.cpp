#include <atomic>
#include <string>
#include <thread>

#include "gpu_support.hpp"
#include "wefft/mpi.hpp"

namespace wefft::detail {
namespace {

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw LinkError("MPI failed: " + text.substr(0, length));
}

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

// MPI must be running. It starts only once, so the level is asked for once, and not at every poll.
int thread_level() {
  static const int kLevel = [] {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level;
  }();
  return kLevel;
}

bool is_allowed_thread() {
  thread_local const bool kIsAllowed = [] {
    int is_main = 0;
    MPI_Is_thread_main(&is_main);
    return is_main != 0 || thread_level() >= MPI_THREAD_SERIALIZED;
  }();
  return kIsAllowed;
}

// Below MPI_THREAD_MULTIPLE, the contexts of several threads take turns. No call here blocks, so none waits long.
// It spins, since a mutex would double the time of a poll. A thread must not take a turn within a turn.
class Turn {
 public:
  Turn() : is_needed_(thread_level() != MPI_THREAD_MULTIPLE) {
    while (is_needed_ && is_taken_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (is_needed_) is_taken_.store(false, std::memory_order_release);
  }

 private:
  static inline std::atomic<bool> is_taken_ = false;
  bool is_needed_;
};

// Checks that this thread may call MPI now, and takes its turn, which lasts as long as the result.
[[nodiscard]] Turn enter_mpi() {
  if (!mpi_is_running()) throw BadRequest("MPI is not running; use an MPI context between MPI_Init and MPI_Finalize");
  if (!is_allowed_thread()) {
    throw BadRequest(
        "MPI was started for its main thread alone, and this is another; call wefft on that thread, or start MPI with "
        "MPI_Init_thread and MPI_THREAD_MULTIPLE");
  }
  return {};
}

// MPI can neither cancel nor free an unfinished collective, so one that is given up is simply left.
class Collective : public Request {
 public:
  template <class Start>
  explicit Collective(Start start) {
    const Turn turn = enter_mpi();
    check(start(&request_));
  }

  bool is_done() override {
    const Turn turn;
    int done = 0;
    check(MPI_Test(&request_, &done, MPI_STATUS_IGNORE));
    return done != 0;
  }

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
};

// A receive takes any tag and then compares it. Waiting for its own would turn mismatched calls into a hang.
class Message : public PersistentRequest {
 public:
  Message(const Transfer& transfer, bool receives, MPI_Comm comm)
      : receives_(receives), peer_(transfer.peer), tag_(static_cast<int>(transfer.stamp % kTags)) {
    const Turn turn = enter_mpi();
    const auto bytes = static_cast<int>(transfer.bytes);
    check(receives ? MPI_Recv_init(transfer.data, bytes, MPI_BYTE, peer_, MPI_ANY_TAG, comm, &request_)
                   : MPI_Send_init(transfer.data, bytes, MPI_BYTE, peer_, tag_, comm, &request_));
  }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  ~Message() override {
    if (!mpi_is_running() || request_ == MPI_REQUEST_NULL) return;
    const Turn turn;
    if (active_ && receives_) MPI_Cancel(&request_);
    MPI_Request_free(&request_);
  }

  void start() override {
    const Turn turn = enter_mpi();
    check(MPI_Start(&request_));
    active_ = true;
  }

  bool is_done() override {
    if (!active_) return true;
    const Turn turn;
    int done = 0;
    MPI_Status status{};
    const int code = MPI_Test(&request_, &done, &status);
    active_ = code == MPI_SUCCESS && done == 0;
    int kind = MPI_SUCCESS;
    if (code != MPI_SUCCESS) MPI_Error_class(code, &kind);
    if (receives_ && (code == MPI_SUCCESS ? done != 0 && status.MPI_TAG != tag_ : kind == MPI_ERR_TRUNCATE)) {
      throw LinkError("rank " + std::to_string(peer_) +
                      " and this one have made different calls. All must make the same calls in the same order");
    }
    check(code);
    return !active_;
  }

 private:
  /// Every MPI has this many.
  static constexpr std::uint32_t kTags = 32768;

  bool receives_;
  int peer_;
  int tag_;
  bool active_ = false;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

class MpiCommunicator : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm callers) : callers_(callers) {
    const Turn turn = enter_mpi();
    int joins_two_groups = 0;
    if (callers != MPI_COMM_NULL) check(MPI_Comm_test_inter(callers, &joins_two_groups));
    if (callers == MPI_COMM_NULL || joins_two_groups != 0) {
      throw BadRequest("the communicator is null or an intercommunicator; give one group that this process belongs to");
    }
    check(MPI_Comm_rank(callers, &rank_));
    check(MPI_Comm_size(callers, &size_));
  }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  ~MpiCommunicator() override {
    if (!mpi_is_running()) return;
    const Turn turn;
    before_end_ = {};
    if (end_key_ != MPI_KEYVAL_INVALID) {
      MPI_Comm_delete_attr(MPI_COMM_SELF, end_key_);
      MPI_Comm_free_keyval(&end_key_);
    }
    if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  bool takes_gpu_pointers() const override { return mpi_takes_gpu_pointers(find_in_mpi); }

  void progress() override {
    if (!mpi_is_running()) return;
    const Turn turn = enter_mpi();
    int found = 0;
    check(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &found, MPI_STATUS_IGNORE));
  }

  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
  void before_end(std::function<void()> callback) override {
    before_end_ = std::move(callback);
    if (!before_end_ || end_key_ != MPI_KEYVAL_INVALID) return;
    const auto deleted = [](MPI_Comm, int, void* self, void*) -> int {
      if (const auto& call = static_cast<MpiCommunicator*>(self)->before_end_) call();
      return MPI_SUCCESS;
    };
    const Turn turn = enter_mpi();
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, deleted, &end_key_, nullptr));
    check(MPI_Comm_set_attr(MPI_COMM_SELF, end_key_, this));
  }

  std::unique_ptr<Request> open() override { return std::make_unique<Opening>(callers_, comm_); }

  std::unique_ptr<Request> minimum(std::int64_t& value) override {
    return std::make_unique<Collective>([&](MPI_Request* request) {
      return MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, comm_, request);
    });
  }

  std::unique_ptr<Request> broadcast(std::span<std::byte> data, int root) override {
    return std::make_unique<Collective>([&](MPI_Request* request) {
      return MPI_Ibcast(data.data(), static_cast<int>(data.size()), MPI_BYTE, root, comm_, request);
    });
  }

  std::unique_ptr<Request> gather(std::span<std::int64_t> values) override {
    return std::make_unique<Collective>([&](MPI_Request* request) {
      return MPI_Iallgather(MPI_IN_PLACE, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, comm_, request);
    });
  }

  std::unique_ptr<PersistentRequest> send(const Transfer& transfer) override {
    return std::make_unique<Message>(transfer, false, comm_);
  }
  std::unique_ptr<PersistentRequest> receive(const Transfer& transfer) override {
    return std::make_unique<Message>(transfer, true, comm_);
  }

 private:
  // wefft works on a duplicate, whose errors come back instead of ending the job.
  class Opening : public Collective {
   public:
    Opening(MPI_Comm callers, MPI_Comm& comm)
        : Collective([&](MPI_Request* request) { return MPI_Comm_idup(callers, &comm, request); }), comm_(comm) {}

    bool is_done() override {
      if (!Collective::is_done()) return false;
      const Turn turn;
      check(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN));
      return true;
    }

   private:
    MPI_Comm& comm_;
  };

  MPI_Comm callers_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::function<void()> before_end_;
  int end_key_ = MPI_KEYVAL_INVALID;
};

}  // namespace

std::unique_ptr<Communicator> MpiAdapter<MPI_Comm>::adapt(MPI_Comm comm) {
  return std::make_unique<MpiCommunicator>(comm);
}

}  // namespace wefft::detail
