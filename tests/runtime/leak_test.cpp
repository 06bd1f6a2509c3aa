// Plans give back everything that they take.
#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

std::int64_t heap_bytes_in_use() {
  const auto heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

std::int64_t entries_in(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

std::int64_t memory_mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

class Leaks : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, Leaks);

// Other tests may share the GPU, so its free memory says little. But each plan there has a 64 MiB workspace, and no
// card holds thousands of those. Modules, graphs and streams would show in the driver's host memory.
TEST_P(Leaks, ThousandsOfPlansLeaveNothingBehind) {
  // The sanitizer reports a single leak at exit.
  constexpr int kPlans = WEFFT_SANITIZE ? 60 : 3000;
  constexpr int kPlansPerContext = 30;
  const bool on_gpu = GetParam().device == Device::gpu;
  const Problem problem{.shape = {on_gpu ? 256 : 4, on_gpu ? 16 : 4}, .batch = on_gpu ? 1024 : 1, .in_place = true};

  const auto make_and_destroy = [&](int plans) {
    for (int made = 0; made < plans; made += kPlansPerContext) {
      const Context context = make_context(2);
      for (int number = 0; number < kPlansPerContext; ++number) {
        Plan plan(context, problem, {.engine = number % 10 == 0 ? Engine::cufft : Engine::automatic});
        if (number >= 2) continue;
        auto array = plan.make_input<Complex>();
        plan.forward(array, array);
        context.synchronize();
      }
    }
  };
  make_and_destroy(kPlansPerContext);
  const std::int64_t heap = heap_bytes_in_use();
  const std::int64_t files = entries_in("/proc/self/fd");
  const std::int64_t threads = entries_in("/proc/self/task");
  const std::int64_t mappings = memory_mappings();

  make_and_destroy(kPlans);
  // Allocators and the driver keep some of what is freed, but far less than a leak in each plan would add up to.
  EXPECT_LE(heap_bytes_in_use() - heap, on_gpu ? 4 << 20 : 64 << 10);
  EXPECT_LE(entries_in("/proc/self/fd") - files, 8);
  EXPECT_LE(entries_in("/proc/self/task") - threads, 8);
  EXPECT_LE(memory_mappings() - mappings, 80);
}

}  // namespace
}  // namespace wefft::test
