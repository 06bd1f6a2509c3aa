#include "bench/harness/paced_link.hpp"

#include <fmt/format.h>

#include <cmath>

#include "codegen/kernel_launch.hpp"
#include "planner/model/cost.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {
namespace {

constexpr double kTicksPerMs = 256e6;

// Each block books the link for its share of the kernel's bytes, and keeps its place on the GPU until they have gone.
constexpr const char* kPacedSource = R"(
__device__ unsigned long long link_is_free;

template <class Kernel>
struct Paced {{
  using Arguments = typename Kernel::Arguments;

  static WEFFT_DEVICE unsigned long long now() {{
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(nanoseconds));
    return nanoseconds << 8;
  }}

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {{
    Kernel::run(arguments, thread);
    thread.barrier();
    if (thread.index() == 0) {{
      atomicMax(&link_is_free, now());
      const unsigned long long sent = atomicAdd(&link_is_free, {0}ULL) + {0}ULL;
      while (static_cast<long long>(sent - now()) > 0) __nanosleep(100);
    }}
    thread.barrier();
  }}
}};
)";

BlockWrapper paced(const Program& program, Step step, double bytes_per_ms) {
  auto* kernel = std::get_if<KernelStep>(&step.work);
  const auto bytes = static_cast<double>(cost_of(program, step).sent_bytes);
  if (kernel == nullptr || bytes == 0) return {};
  kernel->most_blocks = 0;
  const auto blocks = static_cast<double>(make_launch(step).blocks);
  return {"Paced", fmt::format(kPacedSource, std::llround(bytes / blocks / bytes_per_ms * kTicksPerMs))};
}

}  // namespace

void pace_links(const Context& context, double bytes_per_ms) {
  detail::ContextState& state = *detail::Access::state(context);
  state.machine.gpus = Groups::of_size(1);
  state.wrap_blocks = [=](const Program& program, const Step& step) { return paced(program, step, bytes_per_ms); };
}

}  // namespace wefft::bench
