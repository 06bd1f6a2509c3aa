#include "bench/measure.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "bench/timer.hpp"
#include "planner/accuracy.hpp"
#include "planner/cost.hpp"
#include "planner/lowering.hpp"
#include "planner/names.hpp"
#include "planner/route.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

double sum_over_processes(const Context& context, double value) {
  const std::vector<double> values = gather(context, value);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// By the usual count of 5 N log2 N, and half of that for real data.
double nominal_flops(const Problem& problem) {
  const Dimensions dimensions(problem);
  double levels = 0;
  double flops_per_level = 5;
  for (int dim = 0; dim < count(dimensions.kinds); ++dim) {
    if (dimensions.kinds[dim] != Kind::none) levels += std::log2(dimensions.real_space[dim]);
    if (dimensions.kinds[dim] == r2c) flops_per_level /= 2;
  }
  return flops_per_level * levels * static_cast<double>(product(dimensions.real_space));
}

double end_ms(const Timeline& timeline) {
  double latest = 0;
  for (const std::vector<StepSpan>& spans : timeline) latest = std::max(latest, spans.back().end_ms);
  return latest;
}

}  // namespace

Trial::Trial(const Context& context, Plan& plan, const Reference& reference)
    : context_(context), plan_(plan), state_(*Access::state(plan)), reference_(reference) {
  state_.context->team.together([&] {
    for (int side = 0; side < 2; ++side) {
      for (int local = 0; local < context.local_ranks(); ++local) {
        const bool shared = side == 1 && state_.blueprint.problem.in_place;
        arrays_[side].push_back(
            shared ? arrays_[0][local]
                   : state_.context->backend->allocate(local, state_.halves[side].programs[local].source_bytes));
      }
    }
  });
}

std::vector<Arguments> Trial::arguments(Direction direction, Stream stream) const {
  const int source = static_cast<int>(direction);
  std::vector<Arguments> all(context_.local_ranks());
  for (int local = 0; local < count(all); ++local)
    all[local] = {arrays_[source][local].get(), arrays_[1 - source][local].get(), stream};
  return all;
}

double Trial::check(Direction direction) {
  const Problem& problem = state_.blueprint.problem;
  const int source = static_cast<int>(direction);
  // The reference is unscaled, so a backward transform of its spectrum gives the field times the number of points.
  Problem by_points = problem;
  by_points.norm = Norm::backward;
  const double scale = scale_factor(problem, direction) / scale_factor(by_points, direction);
  const auto for_each_block = [&](int side, double factor, auto visit) {
    for (int local = 0; local < context_.local_ranks(); ++local) {
      const Layout layout =
          Access::layout(state_.blueprint, static_cast<Direction>(side), context_.first_rank() + local);
      visit(BlockView{local, arrays_[side][local].get(), layout, problem.batch,
                      reference_.values(static_cast<Direction>(side)), factor});
    }
  };
  for_each_block(1 - source, std::numeric_limits<double>::quiet_NaN(),
                 [&](const BlockView& view) { fill(context_, view); });
  for_each_block(source, 1, [&](const BlockView& view) { fill(context_, view); });
  plan_.execute(direction, arguments(direction));
  Squares total;
  for_each_block(1 - source, scale, [&](const BlockView& view) {
    const Squares squares = compare(context_, view);
    total = {total.error + squares.error, total.reference + squares.reference};
  });
  context_.check();
  total = {sum_over_processes(context_, total.error), sum_over_processes(context_, total.reference)};
  return total.error == 0 ? 0 : std::sqrt(total.error / total.reference);
}

Timeline Trial::typical_timeline(Direction direction, double ms) {
  constexpr double kTotalMs = 200;
  constexpr double kMostExecutions = 5;
  std::vector<Timeline> timelines(static_cast<int>(std::min(kTotalMs / ms, kMostExecutions)) | 1);
  for (Timeline& timeline : timelines) timeline = record_timeline(state_, direction, arguments(direction));
  std::sort(timelines.begin(), timelines.end(),
            [](const Timeline& a, const Timeline& b) { return end_ms(a) < end_ms(b); });
  return timelines[timelines.size() / 2];
}

double Trial::time_alone(Direction direction, const std::vector<int>& steps) {
  return graph_ms(context_, [&](Stream stream) {
    const std::vector<Arguments> on_stream = arguments(direction, stream);
    for (int step : steps) state_.half(direction).executable->run({.arguments = on_stream, .only_step = step});
  });
}

void Trial::time_steps(Direction direction, Row& row) {
  const detail::PlanState::Half& half = state_.half(direction);
  const Program& program = half.programs.front();
  // Between processes a step cannot run without those around it.
  const Timeline timeline = program.shares_graph ? Timeline{} : typical_timeline(direction, row.ms);
  int most_chunks = 1;
  for (const std::vector<int>& chunks : chunks_of_steps(program)) {
    const double ms = program.shares_graph ? time_alone(direction, chunks) : busy_ms(timeline, chunks);
    const KernelResources resources = half.executable->resources(chunks.front());
    row.steps.push_back({program.steps[chunks.front()].label, ms, resources.registers, resources.spilled_bytes});
    most_chunks = std::max(most_chunks, count(chunks));
  }
  if (program.shares_graph || !link_of(program)) return;
  row.figures["chunks"] = most_chunks;
  if (most_chunks > 1) return;
  const Shares shares = shares_of(program, timeline);
  row.figures["compute_ms"] = shares.compute_ms;
  row.figures["transfer_ms"] = shares.transfer_ms;
}

Row Trial::measure(const std::string& name, Direction direction) {
  Row row{.name = name,
          .transport = std::string(name_of(state_.blueprint.choices.transport)),
          .baseline_ms = reference_.baseline_ms(direction),
          .pass_ms = reference_.pass_ms(),
          .error = check(direction),
          .tolerance = error_bound(state_.blueprint.problem)};
  std::vector<Arguments> timed = arguments(direction);
  row.ms = time_ms(context_, [&](Stream stream) {
    for (Arguments& rank : timed) rank.stream = stream;
    plan_.execute(direction, timed);
  });
  time_steps(direction, row);
  const Program& program = state_.half(direction).programs.front();
  const Cost cost = cost_of(program);
  row.figures["gflops"] = nominal_flops(state_.blueprint.problem) / row.ms / 1e6;
  row.figures["sent_bytes"] = static_cast<double>(cost.sent_bytes);
  row.figures["sweeps"] = cost.sweeps;
  row.figures["workspace_in_L"] =
      static_cast<double>(program.workspace_bytes) / static_cast<double>(program.largest_block_bytes);
  return row;
}

}  // namespace wefft::bench
