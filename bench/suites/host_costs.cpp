#include "bench/suites/host_costs.hpp"

#include <algorithm>

#include "bench/harness/scratch_variable.hpp"
#include "codegen/files.hpp"
#include "runtime/measure/timer.hpp"
#include "wefft/compile.hpp"

namespace wefft::bench {
namespace {

// The next plan is then timed as the first of its kind, though an equal one is alive.
void forget_kernels(const Context& context) { detail::Access::state(context)->kernels.clear(); }

}  // namespace

void measure_calls(const Context& context, Plan& plan, const Reference& reference, const Trial& trial,
                   Direction direction, Row& row) {
  // With MPI messages, a call lasts as long as the transform.
  const std::optional<Transport> link = link_of(detail::Access::state(plan)->half(direction).programs.front());
  if (link == Transport::mpi) return;
  constexpr double kTotalMs = 500;
  const auto calls = static_cast<int>(std::clamp(kTotalMs / row.ms, 3.0, 101.0));
  const Trial other(context, plan, reference);
  const std::array arrays{trial.arguments(direction), other.arguments(direction)};
  for (const int sets : {1, 2}) {
    // The calls come back to back, as a solver makes them, and are too few to fill the launch queue.
    std::vector<double> times(calls);
    for (int call = 0; call < calls; ++call) {
      // A launch with NCCL in it waits for the one before, which would be timed in its place.
      if (link == Transport::nccl) context.synchronize();
      times[call] = host_ms([&] { plan.execute(direction, arrays[call % sets]); });
    }
    context.synchronize();
    row.figures[sets == 1 ? "call_us" : "call_with_new_arrays_us"] = 1e3 * median(times);
  }
}

void measure_planning(const Context& context, const Problem& problem, const PlanOptions& options, Row& row) {
  constexpr int kWarmPlans = 5;
  const ScratchVariable cold_cache("WEFFT_CACHE_DIR");
  const auto time_plan = [&] {
    std::optional<Plan> plan;
    forget_kernels(context);
    return host_ms([&] { plan.emplace(context, problem, options); });
  };
  row.figures["plan_cold_ms"] = time_plan();
  std::vector<double> warm(kWarmPlans);
  for (double& ms : warm) ms = time_plan();
  row.figures["plan_warm_ms"] = median(warm);
}

void measure_loading(const Context& context, const Plan& plan, Row& row) {
  constexpr int kLoads = 5;
  std::optional<ScratchFolder> folder;
  std::filesystem::path file;
  detail::Access::state(context)->team.together([&] {
    if (context.first_rank() != 0) return;
    file = folder.emplace(temporary_folder()).path() / "timed.plan";
    compile_plan(file, plan.problem(), {.machine = context.machine(), .choices = plan.choices()});
  });
  std::vector<double> times(kLoads);
  for (double& ms : times) {
    std::optional<Plan> loaded;
    forget_kernels(context);
    start_together(context);
    ms = slowest(context, host_ms([&] { loaded = Plan::load(context, file); }));
  }
  row.figures["load_ms"] = median(times);
}

}  // namespace wefft::bench
