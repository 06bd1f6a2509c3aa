#include "runtime/cpu/cpu_kernel.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "build_config.hpp"
#include "codegen/compiler.hpp"
#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/ir/occupancy.hpp"

#if WEFFT_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

namespace wefft {
namespace {

namespace context = boost::context;

// A stack holds an operator's variables and wefft's own. Its size is no multiple of a page, so that the tops of the
// stacks fall into different cache sets.
std::size_t stack_bytes(const KernelSource& source) {
  return (source.has_users_code ? kMostLocalBytes : 0) + (std::size_t{WEFFT_SANITIZE ? 512 : 128} << 10) + 320;
}

// Hands a fiber a stack that outlives it.
struct BorrowedStack {
  std::byte* bottom;
  std::size_t bytes;

  context::stack_context allocate() const {
    context::stack_context stack;
    stack.size = bytes;
    stack.sp = bottom + bytes;
    return stack;
  }
  void deallocate(context::stack_context& /*stack*/) const noexcept {
#if WEFFT_SANITIZE
    __asan_unpoison_memory_region(bottom, bytes);  // a fiber's first frame never returns
#endif
  }
};

struct Fiber : device::CpuThread {
  context::fiber self;
  context::fiber scheduler;
  bool finished = false;

  static void yield(device::CpuThread* thread) {
    auto* fiber = static_cast<Fiber*>(thread);
    fiber->scheduler = std::move(fiber->scheduler).resume();
  }
  void resume() { self = std::move(self).resume(); }
};

// The room for one block at a time: a fiber for each of its threads, and its shared memory.
class BlockSlot {
 public:
  BlockSlot(int number, const KernelSource& source, device::CpuKernel entry, const void* arguments, Index blocks,
            std::vector<void*>& cluster_shared)
      : shared_(source.shared_bytes), fibers_(source.threads) {
    const std::size_t bytes = stack_bytes(source);
    std::byte* stacks = stack_memory(number, source.threads * bytes);
    cluster_shared.at(number) = shared_.data();
    for (int index = 0; index < source.threads; ++index) {
      Fiber& fiber = fibers_[index];
      static_cast<device::CpuThread&>(fiber) = {static_cast<unsigned>(index),
                                                0,
                                                static_cast<unsigned>(blocks),
                                                shared_.data(),
                                                cluster_shared.data(),
                                                Fiber::yield,
                                                last_yes_.data(),
                                                lane_numbers_.data()};
      fiber.self = context::fiber(std::allocator_arg, BorrowedStack{stacks + index * bytes, bytes},
                                  [this, &fiber, entry, arguments](context::fiber&& from) {
                                    fiber.scheduler = std::move(from);
                                    while (!done_) {
                                      entry(arguments, &fiber);
                                      fiber.finished = true;
                                      Fiber::yield(&fiber);
                                    }
                                    return std::move(fiber.scheduler);
                                  });
      order_.push_back(&fiber);
    }
  }
  BlockSlot(const BlockSlot&) = delete;
  BlockSlot& operator=(const BlockSlot&) = delete;

  ~BlockSlot() {
    done_ = true;
    for (Fiber& fiber : fibers_) fiber.resume();
  }

  void start(unsigned block) {
    std::fill(shared_.begin(), shared_.end(), std::byte{0xff});  // these are NaNs, so a read before a write shows
    for (Fiber& fiber : fibers_) {
      fiber.block = block;
      fiber.finished = false;
    }
  }

  // Runs the block until it ends or waits for its cluster, and returns whether it has ended.
  bool advance(std::minstd_rand& random, const std::function<void()>& run_another_block) {
    // Each round takes every thread to its next barrier, in a new order, so that a missing barrier shows.
    while (!std::ranges::all_of(fibers_, &Fiber::finished)) {
      std::shuffle(order_.begin(), order_.end(), random);
      bool waits_for_cluster = false;
      for (Fiber* fiber : order_) {
        if (fiber->finished) continue;
        for (fiber->resume(); std::exchange(fiber->waits_for_blocks, false); fiber->resume()) run_another_block();
        waits_for_cluster |= std::exchange(fiber->waits_for_cluster, false);
      }
      if (waits_for_cluster) return false;
    }
    return true;
  }

 private:
  // The stacks are allocated once for each thread, and only touched as far as the fibers reach.
  static std::byte* stack_memory(int slot, std::size_t bytes) {
    thread_local std::map<int, std::pair<std::size_t, std::unique_ptr<std::byte[]>>> by_slot;
    auto& [capacity, memory] = by_slot[slot];
    if (capacity < bytes) {
      memory = std::make_unique_for_overwrite<std::byte[]>(bytes);
      capacity = bytes;
    }
    return memory.get();
  }

  std::vector<std::byte> shared_;
  std::array<unsigned long long, 2> last_yes_{};
  std::array<double, kMostThreads> lane_numbers_{};
  std::vector<Fiber> fibers_;
  std::vector<Fiber*> order_;
  bool done_ = false;
};

// A kernel whose waiting blocks leave none to run could hang a GPU. Fibers cannot be unwound, so this cannot throw.
[[noreturn]] void trap_deadlock() { __builtin_trap(); }

std::shared_ptr<void> open_library(const KernelSource& source, const std::string& binary) {
  // The loader knows libraries by path, so the file stays open, and its number taken, while this one is loaded.
  auto file = std::make_shared<MemoryFile>();
  try {
    write_file(file->path(), binary);
    void* library = dlopen(file->path().c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return {library, [file](void* opened) mutable {
              dlclose(opened);
              file.reset();  // a weak pointer would keep the deleter, and so the file
            }};
  } catch (const std::runtime_error& error) {
    if (source.has_users_code && std::string_view(error.what()).find("undefined symbol") != std::string_view::npos)
      fail_to_compile("the CPU back end", source, error.what());
    fail<DeviceError>("cannot load the kernel {}: {}", source.name, error.what());
  }
}

// Opens a binary once, however many of its kernels are in use.
std::shared_ptr<void> share_library(const KernelSource& source, const std::string& binary) {
  static std::mutex mutex;
  static auto* const kOpen = new std::map<std::string, std::weak_ptr<void>>;  // plans may be made in a handler at exit
  const std::lock_guard lock(mutex);
  std::erase_if(*kOpen, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<void>& known = (*kOpen)[digest(binary)];
  std::shared_ptr<void> library = known.lock();
  if (!library) known = library = open_library(source, binary);
  return library;
}

}  // namespace

// The user's code may have static variables, which two contexts must not share.
LoadedCpuKernel::LoadedCpuKernel(const KernelSource& source, const std::string& binary)
    : outline_{{}, {}, source.threads, source.shared_bytes, source.has_users_code, source.cluster_blocks},
      library_(source.has_users_code ? open_library(source, binary) : share_library(source, binary)),
      entry_(reinterpret_cast<device::CpuKernel>(dlsym(library_.get(), cpu_entry_point(source).c_str()))) {}

void LoadedCpuKernel::launch(Index blocks, const void* arguments, std::minstd_rand& random) const {
  if (blocks == 0) return;
  // CUDA promises no order of blocks either.
  const int cluster = outline_.cluster_blocks;
  std::vector<unsigned> waiting(blocks / cluster);
  std::iota(waiting.begin(), waiting.end(), 0U);
  std::shuffle(waiting.begin(), waiting.end(), random);
  const auto take_next = [&] {
    if (waiting.empty()) trap_deadlock();
    const unsigned number = waiting.back();
    waiting.pop_back();
    return number * cluster;
  };
  std::vector<void*> shared(cluster + 1);
  std::vector<std::unique_ptr<BlockSlot>> slots(cluster);
  for (int slot = 0; slot < cluster; ++slot)
    slots[slot] = std::make_unique<BlockSlot>(slot, outline_, entry_, arguments, blocks, shared);
  // Only a block that is in no cluster ever waits for another.
  std::optional<BlockSlot> second;
  const std::function<void()> run_another_block = [&] {
    if (!second) second.emplace(cluster, outline_, entry_, arguments, blocks, shared);
    second->start(take_next());
    second->advance(random, trap_deadlock);
  };
  std::vector<int> order(cluster);
  std::iota(order.begin(), order.end(), 0);
  while (!waiting.empty()) {
    const unsigned first = take_next();
    for (int slot = 0; slot < cluster; ++slot) slots[slot]->start(first + slot);
    for (bool has_ended = false; !has_ended;) {
      std::shuffle(order.begin(), order.end(), random);
      for (int slot : order) has_ended = slots[slot]->advance(random, run_another_block);
    }
  }
}

}  // namespace wefft
