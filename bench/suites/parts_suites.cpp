#include "bench/suites/parts_suites.hpp"

#include <algorithm>

#include "bench/harness/compile_together.hpp"
#include "bench/harness/measure.hpp"
#include "bench/harness/paced_link.hpp"
#include "bench/harness/room.hpp"
#include "bench/suites/job_suites.hpp"
#include "planner/lower/process_grid.hpp"
#include "planner/model/cost.hpp"
#include "planner/model/time_model.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/names.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

constexpr int kLocalRanks = 8;
// The plans of these suites run for tens of milliseconds, so few samples are enough.
constexpr double kCareForLargePlans = 0.25;

Context with_local_ranks(const Context& context) {
  if (context.size() > context.local_ranks()) return context;
  return context.on_gpu() ? Context::local(std::vector(kLocalRanks, context.gpu())) : Context::cpu(kLocalRanks);
}

Row checked_and_timed(const Context& context, const Case& one, Direction direction) {
  Plan plan(context, one.problem, one.options);
  PlanArrays arrays(plan);
  const Program& program = arrays.plan().half(direction).programs.front();
  Row row{.name = one.name(direction),
          .transport = std::string(name_of(arrays.plan().blueprint.choices.transport)),
          .error = arrays.error_of(direction),
          .tolerance = error_bound(one.problem)};
  row.ms = time_ms(context, arrays.execution(direction), kCareForLargePlans);
  row.figures["sweeps"] = cost_of(program).sweeps;
  row.figures["workspace_in_L"] =
      static_cast<double>(plan.workspace().bytes()) / static_cast<double>(program.largest_block_bytes);
  return row;
}

void compare(Row& row, const Row& baseline) {
  row.baseline_ms = baseline.ms;
  if (!baseline.is_right()) row.error = baseline.error;
  for (const auto& [name, value] : baseline.figures) row.figures["baseline_" + name] = value;
}

std::vector<Case> memory_cases(const Request& request, int ranks) {
  std::vector<Problem> problems;
  for (Precision precision : {f32, f64}) {
    for (Kind kind : {c2c, r2c})
      problems.push_back({.shape = {1024, 1024, 1024}, .kind = kind, .precision = precision});
  }
  problems.push_back({.shape = {2048, 2048, 2048}, .kind = r2c});
  const Decomposition pencils = ranks % 2 == 0 ? Decomposition{2, ranks / 2} : Decomposition(pencil);
  std::vector<Case> cases;
  for (Problem problem : request.problem ? std::vector{*request.problem} : problems) {
    problem.in_place = true;
    const bool is_open = problem.decomposition.scheme == Scheme::automatic && count(problem.shape) > 2;
    for (const Decomposition& way :
         is_open ? std::vector{Decomposition(slab), pencils} : std::vector{problem.decomposition}) {
      problem.decomposition = way;
      Case& one = cases.emplace_back(Case{problem, ranks, request.options});
      one.options.effort = Effort::estimate;
      std::erase_if(one.directions, [&](Direction each) { return !passes_filter(one.name(each), request.filter); });
    }
  }
  std::erase_if(cases, [](const Case& one) { return one.directions.empty(); });
  return cases;
}

Case with_whole_exchanges(Case one) {
  one.options.workspace_limit = SIZE_MAX;
  return one;
}

// The ranks take turns on the GPU and on the link, so all of them take as long as one would in its place.
double modelled_paced_ms(Blueprint blueprint, Direction direction, double link_ms) {
  Machine& machine = blueprint.machine;
  const Program program = make_program(blueprint, direction, 0);
  double bytes = 0;
  for (const Step& step : program.steps) bytes += demand_of(machine, program, step).peer_bytes;
  machine.speeds.efficiency.peer = 1;
  machine.speeds.node_latency_us = 0;
  machine.gpu.peer_bytes_per_s = static_cast<Index>(1e3 * bytes * machine.ranks / link_ms);
  return machine.ranks * modelled_ms(blueprint, direction);
}

}  // namespace

void run_memory_suite(const Request& request, const std::function<void(Row)>& add) {
  if (!request.context.on_gpu() && !request.problem)
    throw Unsupported("the sizes of the suite 'memory' need a GPU; on the CPU, give it a small --shape");
  const Context context = with_local_ranks(request.context);
  const Machine& machine = Access::state(context)->machine;
  const std::vector<Case> cases = memory_cases(request, context.size());
  const Index room = room_per_process(context) / context.local_ranks();
  std::vector<Blueprint> blueprints;
  for (const Case& one : cases) {
    for (const Case& form : {one, with_whole_exchanges(one)}) blueprints.push_back(blueprint_of(form, machine));
  }
  Access::state(context)->team.together([&] {
    if (context.first_rank() == 0) compile_together(context, blueprints);
  });
  for (int index = 0; index < count(cases); ++index) {
    const Blueprint& whole = blueprints[2 * index + 1];
    const Index array = whole.schedules.front().source_bytes(0);
    for (Direction direction : cases[index].directions) {
      if (array > room) {
        add({.name = cases[index].name(direction),
             .skipped = fmt::format("its array has {} on each rank", readable_bytes(array))});
        continue;
      }
      Row row = checked_and_timed(context, cases[index], direction);
      if (array + whole.workspace_bytes() <= room)
        compare(row, checked_and_timed(context, with_whole_exchanges(cases[index]), direction));
      add(std::move(row));
    }
  }
}

void run_paced_suite(const Request& request, const std::function<void(Row)>& add) {
  if (!request.context.on_gpu())
    throw Unsupported("the suite 'overlap' needs a GPU to emulate a link, or several processes, as in 'mpirun -n 4'");
  Case one{request.problem.value_or(Problem{.shape = {1024, 1024, 1024}, .precision = f32, .decomposition = slab}),
           kLocalRanks, request.options};
  one.options.effort = Effort::estimate;
  double pass_ms = 0;
  for (int passes : {2, 4, 8}) {
    for (Direction direction : one.directions) {
      const std::string name = fmt::format("{}, emulated link of {} passes", one.name(direction), passes);
      if (!passes_filter(name, request.filter)) continue;
      const Context context = with_local_ranks(request.context);
      const Machine& machine = Access::state(context)->machine;
      const Program program = make_program(blueprint_of(one, machine), direction, 0);
      const Index sent = kLocalRanks * cost_of(program).sent_bytes;
      if (sent == 0 || link_of(program)) throw BadRequest("the emulated link carries only stores into peers");
      // One pass serves all rows, since a GPU that has worked for a while may copy more slowly.
      if (pass_ms == 0) pass_ms = time_pass(request.context, kLocalRanks * program.largest_block_bytes);
      const double link_ms = passes * pass_ms;
      pace_links(context, static_cast<double>(sent) / link_ms);
      const auto measured = [&](const Case& form) {
        Row row = checked_and_timed(context, form, direction);
        row.figures["over_link"] = row.ms / link_ms;
        row.figures["modelled_ms"] = modelled_paced_ms(blueprint_of(form, machine), direction, link_ms);
        return row;
      };
      Row row = measured(one);
      compare(row, measured(unchunked(one)));
      row.name = name;
      row.pass_ms = pass_ms;
      add(std::move(row));
    }
  }
}

}  // namespace wefft::bench
