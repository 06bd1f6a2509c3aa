#include <algorithm>
#include <string>
#include <vector>

#include "wefft/mpi.hpp"

namespace wefft::detail {
namespace {

// MPI 3 counts are ints.
constexpr std::size_t kLargestChunk = std::size_t{1} << 30;

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw DeviceError("MPI failed: " + text.substr(0, length));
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

template <class Visit>
void for_each_chunk(std::byte* data, std::size_t bytes, Visit visit) {
  for (std::size_t done = 0; done < bytes; done += kLargestChunk) {
    visit(data + done, static_cast<int>(std::min(kLargestChunk, bytes - done)));
  }
}

class MpiCommunicator : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm comm) {
    require_mpi();
    int joins_two_groups = 0;
    if (comm != MPI_COMM_NULL) check(MPI_Comm_test_inter(comm, &joins_two_groups));
    if (comm == MPI_COMM_NULL || joins_two_groups != 0) {
      throw BadRequest("the communicator is null or an intercommunicator; give one group that this process belongs to");
    }
    check(MPI_Comm_dup(comm, &comm_));
    check(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(comm_, &rank_));
    check(MPI_Comm_size(comm_, &size_));
  }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  ~MpiCommunicator() override {
    if (mpi_is_running()) MPI_Comm_free(&comm_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::int64_t minimum(std::int64_t value) override {
    require_mpi();
    std::int64_t least = 0;
    check(MPI_Allreduce(&value, &least, 1, MPI_INT64_T, MPI_MIN, comm_));
    return least;
  }

  void broadcast(std::span<std::byte> data, int root) override {
    require_mpi();
    for_each_chunk(data.data(), data.size(),
                   [&](std::byte* chunk, int bytes) { check(MPI_Bcast(chunk, bytes, MPI_BYTE, root, comm_)); });
  }

  void exchange(std::span<const Transfer> sends, std::span<const Transfer> receives) override {
    require_mpi();
    std::vector<MPI_Request> requests;
    for (const Transfer& message : receives) {
      for_each_chunk(message.data, message.bytes, [&](std::byte* chunk, int bytes) {
        check(MPI_Irecv(chunk, bytes, MPI_BYTE, message.peer, 0, comm_, &requests.emplace_back()));
      });
    }
    for (const Transfer& message : sends) {
      for_each_chunk(message.data, message.bytes, [&](std::byte* chunk, int bytes) {
        check(MPI_Isend(chunk, bytes, MPI_BYTE, message.peer, 0, comm_, &requests.emplace_back()));
      });
    }
    check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace

std::unique_ptr<Communicator> MpiAdapter<MPI_Comm>::duplicate(MPI_Comm comm) {
  return std::make_unique<MpiCommunicator>(comm);
}

}  // namespace wefft::detail
