// Takes the place of the GPU back end in a build without CUDA.
#include "planner/base/fail.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/backend/host_link.hpp"
#include "runtime/memory/memory_map.hpp"
#include "wefft/language_support.hpp"

namespace wefft {
namespace {

[[noreturn]] void refuse() { throw Unsupported(why_no_gpu()); }

}  // namespace

int gpu_count() { return 0; }
int select_gpu() { return -1; }
std::string why_no_gpu() { return "this build has no CUDA; build wefft with the CUDA toolkit, 12.4 or later"; }
int current_gpu() { refuse(); }
Gpu describe_gpu(int /*gpu*/) { refuse(); }
std::string identify_gpu(int /*gpu*/) { refuse(); }
std::unique_ptr<Link> make_gpu_link(int /*gpu*/) { refuse(); }
std::size_t free_bytes_on(int /*gpu*/) { refuse(); }
bool is_pinned(const void* /*memory*/, int /*gpu*/) { return false; }
const MemoryMap& drivers_memory_map() {
  static const MemoryMap kNone;
  return kNone;
}
void try_to_pin(void* /*memory*/, std::size_t /*bytes*/) {}
void unpin(void* /*memory*/) {}
std::string cufft_version() { refuse(); }
std::string nccl_version() { refuse(); }
std::unique_ptr<Backend> make_gpu_backend(Team& /*team*/, const std::vector<int>& /*gpus*/,
                                          ncclComm* /*callers_nccl*/) {
  refuse();
}

std::uint64_t detail::capture_of(int /*gpu*/, Stream /*stream*/) { refuse(); }
void detail::order_streams(int /*gpu*/, Stream /*waiting*/, Stream /*signalling*/) { refuse(); }
Stream detail::idle_stream(int /*gpu*/) { refuse(); }
std::function<bool()> detail::mark_stream(int /*gpu*/, Stream /*stream*/) { refuse(); }

}  // namespace wefft
