#include "bench/suites/host_suite.hpp"

#include <unistd.h>

#include <algorithm>

#include "bench/harness/filter.hpp"
#include "bench/harness/product_array.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/names.hpp"
#include "runtime/backend/host_link.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/plan/state.hpp"
#include "wefft/host_plan.hpp"

namespace wefft::bench {
namespace {

using Complex = std::complex<double>;

constexpr Index kGibibyte = Index{1} << 30;

struct HostCase {
  std::string name;
  Problem problem;
  std::optional<std::size_t> limit = 2 * kGibibyte;
  bool is_pinned = true;
  int samples = 3;

  Index bytes() const { return product(problem.shape) * Index{sizeof(Complex)}; }
};

std::vector<HostCase> host_cases() {
  const Problem cube{.shape = {1024, 1024, 1024}};
  return {{"pinned: 1024^3 c2c f64 under 2 GiB", cube},
          {"pageable: 1024^3 c2c f64 under 2 GiB", cube, 2 * kGibibyte, false},
          {"in place: 4 GiB under 2 GiB", {.shape = {1024, 512, 512}, .in_place = true}},
          {"in place: 40 GiB under 2 GiB", {.shape = {1280, 1024, 2048}, .in_place = true}},
          {"fits: 4 GiB, against its upload and its download", {.shape = {1024, 512, 512}}, {}},
          {"one axis: 2^32 points, in place, 64 GiB", {.shape = {Index{1} << 32}, .in_place = true}, {}, true, 1},
          {"larger than an H100: 96 GiB in place", {.shape = {2048, 2048, 1536}, .in_place = true}, {}, true, 1}};
}

// The memory is not initialised, since zeroing it on one core would take longer than the transform.
template <class Allocator>
std::shared_ptr<Complex> allocate_with(Index points) {
  return {Allocator().allocate(points), [points](Complex* memory) { Allocator().deallocate(memory, points); }};
}

std::shared_ptr<Complex> allocate(Index bytes, bool is_pinned) {
  const Index points = bytes / Index{sizeof(Complex)};
  return is_pinned ? allocate_with<PinnedAllocator<Complex>>(points) : allocate_with<std::allocator<Complex>>(points);
}

double median_ms(int samples, const std::function<void()>& work) {
  std::vector<double> times(samples);
  for (double& ms : times) ms = host_ms(work);
  return median(times);
}

// The times of plain pinned copies, in milliseconds a byte.
struct LinkTimes {
  double up_then_down = 0;
  double both_at_once = 0;
};

LinkTimes measure_link(const Context& context) {
  constexpr Index kBytes = kGibibyte;
  const std::shared_ptr<Complex> pinned = allocate(2 * kBytes, true);
  auto* host = reinterpret_cast<std::byte*>(pinned.get());
  const Memory device = detail::Access::state(context)->backend->allocate(0, 2 * kBytes);
  const std::array links{make_gpu_link(context.gpu()), make_gpu_link(context.gpu())};
  const auto time_copies = [&](bool at_once) {
    return median_ms(5,
                     [&] {
                       links[0]->copy({device.get(), host, kBytes});
                       if (!at_once) links[0]->finish();
                       links[1]->copy({host + kBytes, device.get() + kBytes, kBytes});
                       for (const auto& link : links) link->finish();
                     }) /
           kBytes;
  };
  return {time_copies(false), time_copies(true)};
}

Row measure_case(const Context& context, const HostCase& one) {
  const LinkTimes before = measure_link(context);
  const std::size_t free_before = free_bytes_on(context.gpu());
  std::size_t least_free = free_before;
  bool watches_memory = true;
  const auto watch = [&](double) {
    if (watches_memory) least_free = std::min(least_free, free_bytes_on(context.gpu()));
  };
  HostPlan plan(context, one.problem, {.memory_limit = one.limit, .progress = watch});
  const Index needed = (one.problem.in_place ? 1 : 2) * one.bytes() + static_cast<Index>(plan.scratch_bytes());
  if (needed > sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8 * 7) {
    return {.name = one.name, .skipped = fmt::format("it needs {} of the host's memory", readable_bytes(needed))};
  }
  const std::shared_ptr<Complex> input = allocate(one.bytes(), one.is_pinned);
  const std::shared_ptr<Complex> output = one.problem.in_place ? input : allocate(one.bytes(), one.is_pinned);
  const ProductArray known(one.problem);
  known.fill(input.get());
  const auto run = [&] { plan.forward(input.get(), output.get()); };
  Row row{.name = one.name, .ms = host_ms(run), .tolerance = error_bound(one.problem)};
  row.error = known.error_in(output.get());
  watches_memory = false;
  if (one.samples > 1) row.ms = median_ms(one.samples, run);

  // A link that other machines share has slow spells, which must not flatter the row.
  const LinkTimes after = measure_link(context);
  const LinkTimes link{std::min(before.up_then_down, after.up_then_down),
                       std::min(before.both_at_once, after.both_at_once)};
  const auto bytes = static_cast<double>(one.bytes());
  const bool is_held = plan.device_bytes() >= static_cast<std::size_t>(one.bytes());
  row.baseline_ms = bytes * (is_held ? link.up_then_down : plan.rounds() * link.both_at_once);
  row.figures = {{"rounds", plan.rounds()},
                 {"share_of_link", *row.baseline_ms / row.ms},
                 {"link_gb_per_s", 1e-6 * (is_held ? 2 / link.up_then_down : 1 / link.both_at_once)},
                 {"device_mb", static_cast<double>(free_before - least_free) / kMegabyte},
                 {"is_pinned", is_pinned(input.get(), context.gpu()) ? 1 : 0}};
  return row;
}

}  // namespace

void run_host_suite(const Context& context, const std::string& filter, const std::function<void(Row)>& add) {
  const Context alone = Context::local({context.gpu()});
  for (const HostCase& one : host_cases()) {
    if (passes_filter(one.name, filter)) add(measure_case(alone, one));
  }
}

}  // namespace wefft::bench
