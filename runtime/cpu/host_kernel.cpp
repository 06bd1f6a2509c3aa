#include "runtime/cpu/host_kernel.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <numeric>
#include <vector>

#include "build_config.hpp"
#include "codegen/compiler.hpp"
#include "codegen/files.hpp"
#include "planner/fail.hpp"

#if WEFFT_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

namespace wefft {
namespace {

namespace context = boost::context;

// An operator's variables, and room for wefft's own. Not a multiple of a page, so that the tops of the stacks fall into
// different cache sets.
constexpr std::size_t kStackBytes = kMostLocalBytes + (std::size_t{WEFFT_SANITIZE ? 512 : 64} << 10) + 320;

// Hands a fiber a slice of memory that outlives it.
struct BorrowedStack {
  std::byte* bottom;

  context::stack_context allocate() const {
    context::stack_context stack;
    stack.size = kStackBytes;
    stack.sp = bottom + kStackBytes;
    return stack;
  }
  void deallocate(context::stack_context& /*stack*/) const noexcept {
#if WEFFT_SANITIZE
    __asan_unpoison_memory_region(bottom, kStackBytes);  // a fiber's first frame never returns
#endif
  }
};

struct Fiber : device::HostThread {
  context::fiber self;
  context::fiber scheduler;
  bool finished = false;

  static void yield(device::HostThread* thread) {
    auto* fiber = static_cast<Fiber*>(thread);
    fiber->scheduler = std::move(fiber->scheduler).resume();
  }
  void resume() { self = std::move(self).resume(); }
};

// Mapped once for each thread, and only touched as far as fibers reach.
std::byte* stack_memory(int fibers) {
  thread_local std::unique_ptr<std::byte[]> memory;
  thread_local int capacity = 0;
  if (capacity < fibers) {
    memory = std::make_unique_for_overwrite<std::byte[]>(fibers * kStackBytes);
    capacity = fibers;
  }
  return memory.get();
}

}  // namespace

LoadedHostKernel::LoadedHostKernel(const KernelSource& source, const std::string& binary)
    : threads_(source.threads),
      shared_bytes_(source.shared_bytes),
      file_(memfd_create(source.name.c_str(), MFD_CLOEXEC)) {
  // The loader knows libraries by path, so the descriptor stays open, and its number taken, while this one is loaded.
  const std::string path = fmt::format("/proc/self/fd/{}", file_);
  try {
    if (file_ < 0) throw std::system_error(errno, std::generic_category());
    write_file(path, binary);
    library_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  } catch (const std::runtime_error& error) {
    close(file_);
    if (source.has_users_code && std::string_view(error.what()).find("undefined symbol") != std::string_view::npos)
      fail_to_compile("the CPU back end", source, error.what());
    fail<DeviceError>("cannot load the kernel {}: {}", source.name, error.what());
  }
  entry_ = reinterpret_cast<device::HostKernel>(dlsym(library_, host_entry_point(source).c_str()));
}

LoadedHostKernel::~LoadedHostKernel() {
  dlclose(library_);
  close(file_);
}

void LoadedHostKernel::launch(Index blocks, const void* arguments, std::minstd_rand& random) const {
  if (blocks == 0) return;
  std::vector<std::byte> shared(shared_bytes_);
  std::byte* stacks = stack_memory(threads_);
  std::vector<Fiber> fibers(threads_);
  std::vector<Fiber*> order;
  bool done = false;
  for (int index = 0; index < threads_; ++index) {
    Fiber& fiber = fibers[index];
    static_cast<device::HostThread&>(fiber) = {static_cast<unsigned>(index), 0, static_cast<unsigned>(blocks),
                                               shared.data(), Fiber::yield};
    fiber.self =
        context::fiber(std::allocator_arg, BorrowedStack{stacks + index * kStackBytes}, [&](context::fiber&& from) {
          fiber.scheduler = std::move(from);
          while (!done) {
            entry_(arguments, &fiber);
            fiber.finished = true;
            Fiber::yield(&fiber);
          }
          return std::move(fiber.scheduler);
        });
    order.push_back(&fiber);
  }

  // CUDA promises no order of blocks either.
  std::vector<unsigned> numbers(blocks);
  std::iota(numbers.begin(), numbers.end(), 0U);
  std::shuffle(numbers.begin(), numbers.end(), random);
  for (unsigned block : numbers) {
    std::fill(shared.begin(), shared.end(), std::byte{0xff});  // NaNs, so that a read of what nothing wrote shows
    for (Fiber& fiber : fibers) {
      fiber.block = block;
      fiber.finished = false;
    }
    // Each round takes every thread to its next barrier, in a new order, so that a missing barrier shows.
    while (!std::all_of(fibers.begin(), fibers.end(), [](const Fiber& fiber) { return fiber.finished; })) {
      std::shuffle(order.begin(), order.end(), random);
      for (Fiber* fiber : order) {
        if (!fiber->finished) fiber->resume();
      }
    }
  }
  done = true;
  for (Fiber& fiber : fibers) fiber.resume();
}

}  // namespace wefft
