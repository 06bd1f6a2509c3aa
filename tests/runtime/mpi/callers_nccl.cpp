#include "tests/runtime/mpi/callers_nccl.hpp"

#include "build_config.hpp"

#if WEFFT_HAVE_NCCL
#include <mpi.h>
#include <nccl.h>

#include <stdexcept>

#include "codegen/nvidia_library.hpp"

namespace wefft::test {
namespace {

ncclComm* join_all_processes() {
  const NvidiaLibrary library({"libnccl.so.2"}, build::kNcclLibraryDir);
  const auto check = [&](ncclResult_t result) {
    if (result == ncclSuccess) return;
    throw std::runtime_error(library.find<decltype(&ncclGetErrorString)>("ncclGetErrorString")(result));
  };
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ncclUniqueId id{};
  if (rank == 0) check(library.find<decltype(&ncclGetUniqueId)>("ncclGetUniqueId")(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t comm = nullptr;
  check(library.find<decltype(&ncclCommInitRank)>("ncclCommInitRank")(&comm, ranks, id, rank));
  return comm;
}

}  // namespace

ncclComm* callers_nccl() {
  static ncclComm* const kComm = join_all_processes();
  return kComm;
}

}  // namespace wefft::test

#else

ncclComm* wefft::test::callers_nccl() { return nullptr; }

#endif
