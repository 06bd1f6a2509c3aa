#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <string_view>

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

void require_mpi() {
  if (!mpi_is_running()) throw BadRequest("MPI is not running; use an MPI context between MPI_Init and MPI_Finalize");
}

bool test(MPI_Request& request) {
  int done = 0;
  check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return done != 0;
}

// MPI can neither cancel nor free an unfinished collective, so one that is given up is simply left.
class Collective : public Request {
 public:
  template <class Start>
  explicit Collective(Start start) {
    require_mpi();
    check(start(&request_));
  }

  bool is_done() override { return test(request_); }

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
};

class Message : public PersistentRequest {
 public:
  Message(const Transfer& transfer, bool receives, MPI_Comm comm) : receives_(receives) {
    require_mpi();
    const auto bytes = static_cast<int>(transfer.bytes);
    check(receives ? MPI_Recv_init(transfer.data, bytes, MPI_BYTE, transfer.peer, 0, comm, &request_)
                   : MPI_Send_init(transfer.data, bytes, MPI_BYTE, transfer.peer, 0, comm, &request_));
  }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  ~Message() override {
    if (!mpi_is_running()) return;
    if (active_ && receives_) MPI_Cancel(&request_);
    MPI_Request_free(&request_);
  }

  void start() override {
    require_mpi();
    check(MPI_Start(&request_));
    active_ = true;
  }

  bool is_done() override {
    active_ = active_ && !test(request_);
    return !active_;
  }

 private:
  bool receives_;
  bool active_ = false;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

class MpiCommunicator : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm callers) : callers_(callers) {
    require_mpi();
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
    if (comm_ != MPI_COMM_NULL && mpi_is_running()) MPI_Comm_free(&comm_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  bool takes_gpu_pointers() const override {
    // Open MPI and MPICH have the function; Cray's MPICH and MVAPICH are switched on by a variable.
    if (void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support")) return reinterpret_cast<int (*)()>(query)() == 1;
    for (const char* variable : {"MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA"}) {
      const char* value = std::getenv(variable);
      if (value != nullptr && std::string_view(value) == "1") return true;
    }
    return false;
  }

  void progress() override {
    int found = 0;
    if (mpi_is_running()) check(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &found, MPI_STATUS_IGNORE));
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
};

}  // namespace

std::unique_ptr<Communicator> MpiAdapter<MPI_Comm>::adapt(MPI_Comm comm) {
  return std::make_unique<MpiCommunicator>(comm);
}

}  // namespace wefft::detail
