#include "runtime/gpu/nccl_link.hpp"

#include "build_config.hpp"
#include "planner/fail.hpp"
#include "runtime/gpu/versions.hpp"

#if WEFFT_HAVE_NCCL
#include <nccl.h>

#include "codegen/shared_library.hpp"
#include "runtime/collective.hpp"

namespace wefft {
namespace {

constexpr int kOldestNccl = 21800;

struct Nccl {
  SharedLibrary library{{"libnccl.so.2", build::kNcclLibrary}, "Install NCCL, or add its folder to LD_LIBRARY_PATH"};
  WEFFT_IMPORT(ncclGetVersion);
  WEFFT_IMPORT(ncclGetErrorString);
  WEFFT_IMPORT(ncclGetLastError);
  WEFFT_IMPORT(ncclGetUniqueId);
  WEFFT_IMPORT(ncclCommInitRank);
  WEFFT_IMPORT(ncclCommDestroy);
  WEFFT_IMPORT(ncclGroupStart);
  WEFFT_IMPORT(ncclGroupEnd);
  WEFFT_IMPORT(ncclSend);
  WEFFT_IMPORT(ncclRecv);
};

const Nccl& nccl() {
  static const Nccl kLoaded;
  return kLoaded;
}

void check(ncclResult_t result, std::string_view action, std::string_view remedy = "NCCL_DEBUG=WARN shows more") {
  if (result == ncclSuccess) return;
  fail<DeviceError>("NCCL cannot {}: {} ({}). {}", action, nccl().ncclGetErrorString(result),
                    nccl().ncclGetLastError(nullptr), remedy);
}

}  // namespace

std::string nccl_version() {
  int version = 0;
  check(nccl().ncclGetVersion(&version), "tell its version");
  std::string text = fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  if (version < kOldestNccl) fail<Unsupported>("NCCL is {}; wefft needs 2.18 or later", text);
  return text;
}

NcclLink::NcclLink(detail::Communicator& communicator) {
  ncclUniqueId id{};
  together(communicator, [&] {
    nccl_version();
    if (communicator.rank() == 0) check(nccl().ncclGetUniqueId(&id), "start");
  });
  communicator.broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
  together(communicator, [&] {
    check(
        nccl().ncclCommInitRank(&comm_, communicator.size(), id, communicator.rank()), "join the ranks",
        "NCCL needs a GPU for each process: call wefft::select_gpu, or run ranks that share a GPU in a local context");
  });
}

NcclLink::~NcclLink() {
  if (!kept_open_) nccl().ncclCommDestroy(comm_);
}

void NcclLink::enqueue(std::span<const detail::Transfer> sends, std::span<const detail::Transfer> receives,
                       cudaStream_t stream) const {
  const Nccl& api = nccl();
  check(api.ncclGroupStart(), "exchange");
  // A failure inside the group comes back from its end.
  for (const detail::Transfer& send : sends) api.ncclSend(send.data, send.bytes, ncclChar, send.peer, comm_, stream);
  for (const detail::Transfer& receive : receives)
    api.ncclRecv(receive.data, receive.bytes, ncclChar, receive.peer, comm_, stream);
  check(api.ncclGroupEnd(), "exchange");
}

}  // namespace wefft

#else

namespace wefft {

std::string nccl_version() {
  fail<Unsupported>(
      "this build has no NCCL, which GPUs in several processes need; set NCCL_ROOT and build wefft again");
}

NcclLink::NcclLink(detail::Communicator& /*communicator*/) { nccl_version(); }
NcclLink::~NcclLink() = default;

void NcclLink::enqueue(std::span<const detail::Transfer> /*sends*/, std::span<const detail::Transfer> /*receives*/,
                       cudaStream_t /*stream*/) const {
  nccl_version();
}

}  // namespace wefft

#endif
