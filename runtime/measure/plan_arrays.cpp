#include "runtime/measure/plan_arrays.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "planner/lowering.hpp"
#include "runtime/measure/known_spectrum.hpp"
#include "runtime/measure/timeline.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft {
namespace {

using detail::Access;

double sum_over_processes(const Context& context, double value) {
  const std::vector<double> values = gather(context, value);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double end_ms(const Timeline& timeline) {
  double latest = 0;
  for (const std::vector<StepSpan>& spans : timeline) latest = std::max(latest, spans.back().end_ms);
  return latest;
}

}  // namespace

KnownValues::KnownValues(const Context& context, const Problem& problem) {
  detail::ContextState& state = *Access::state(context);
  state.team.together([&] {
    for (Direction reader : {Direction::forward, Direction::backward}) {
      const auto factors = known_factors(problem, reader);
      const std::size_t bytes = factors.size() * sizeof factors[0];
      for (int local = 0; local < context.local_ranks(); ++local) {
        const Memory& memory = factors_[static_cast<int>(reader)].emplace_back(state.backend->allocate(local, bytes));
        state.backend->copy(local, memory.get(), factors.data(), bytes);
      }
    }
  });
}

WholeArray KnownValues::of(Direction reader, int local) const {
  return {nullptr, reinterpret_cast<const double*>(factors_[static_cast<int>(reader)][local].get())};
}

PlanArrays::PlanArrays(Plan& plan)
    : plan_(plan), state_(*Access::state(plan)), context_(Access::context(state_.context)) {
  state_.context->team.together([&] {
    for (int side = 0; side < 2; ++side) {
      for (int local = 0; local < context_.local_ranks(); ++local) {
        const bool shared = side == 1 && state_.blueprint.problem.in_place;
        arrays_[side].push_back(
            shared ? arrays_[0][local]
                   : state_.context->backend->allocate(local, state_.halves[side].programs[local].source_bytes));
      }
    }
  });
}

std::vector<Arguments> PlanArrays::arguments(Direction direction, Stream stream) const {
  const int source = static_cast<int>(direction);
  std::vector<Arguments> all(context_.local_ranks());
  for (int local = 0; local < count(all); ++local)
    all[local] = {arrays_[source][local].get(), arrays_[1 - source][local].get(), stream};
  return all;
}

template <class Visit>
void PlanArrays::for_each_block(Direction reader, const Values& values, double scale, Visit visit) const {
  state_.context->team.together([&] {
    for (int local = 0; local < context_.local_ranks(); ++local) {
      const Layout layout = Access::layout(state_.blueprint, reader, context_.first_rank() + local);
      visit(BlockView{local, arrays_[static_cast<int>(reader)][local].get(), layout, state_.blueprint.problem.batch,
                      values(reader, local), scale});
    }
  });
}

void PlanArrays::fill_at_random() {
  for (Direction reader : {Direction::forward, Direction::backward}) {
    for_each_block(
        reader, [](Direction, int) { return WholeArray{}; }, 1, [&](const BlockView& view) { fill(context_, view); });
  }
}

double PlanArrays::error_of(Direction direction, const Values& values) {
  const Problem& problem = state_.blueprint.problem;
  const Direction other = direction == Direction::forward ? Direction::backward : Direction::forward;
  // The spectrum is unscaled, so a backward transform of it gives the field times the number of points.
  Problem by_points = problem;
  by_points.norm = Norm::backward;
  const double scale = scale_factor(problem, direction) / scale_factor(by_points, direction);
  const auto write = [&](const BlockView& view) { fill(context_, view); };
  for_each_block(other, values, std::numeric_limits<double>::quiet_NaN(), write);
  for_each_block(direction, values, 1, write);
  plan_.execute(direction, arguments(direction));
  context_.synchronize();
  Squares total;
  for_each_block(other, values, scale, [&](const BlockView& view) {
    const Squares squares = compare(context_, view);
    total = {total.error + squares.error, total.reference + squares.reference};
  });
  total = {sum_over_processes(context_, total.error), sum_over_processes(context_, total.reference)};
  return total.error == 0 ? 0 : std::sqrt(total.error / total.reference);
}

double PlanArrays::time_alone(Direction direction, const std::vector<int>& steps, double care) {
  const Work work = [&](Stream stream) {
    const std::vector<Arguments> on_stream = arguments(direction, stream);
    for (int step : steps) state_.half(direction).executable->run({.arguments = on_stream, .only_step = step});
  };
  return graph_ms(context_, work, care);
}

Timeline PlanArrays::typical_timeline(Direction direction, double ms) {
  constexpr double kTotalMs = 200;
  constexpr double kMostExecutions = 5;
  std::vector<Timeline> timelines(static_cast<int>(std::min(kTotalMs / ms, kMostExecutions)) | 1);
  for (Timeline& timeline : timelines) timeline = record_timeline(state_, direction, arguments(direction));
  std::sort(timelines.begin(), timelines.end(),
            [](const Timeline& a, const Timeline& b) { return end_ms(a) < end_ms(b); });
  return timelines[timelines.size() / 2];
}

StepTimes PlanArrays::time_steps(Direction direction, double ms, double care) {
  const Program& program = state_.half(direction).programs.front();
  StepTimes times;
  // Between processes a step cannot run without those around it.
  if (!program.shares_graph) times.timeline = typical_timeline(direction, ms);
  for (const std::vector<int>& chunks : chunks_of_steps(program)) {
    times.steps.push_back(
        {chunks, program.shares_graph ? time_alone(direction, chunks, care) : busy_ms(times.timeline, chunks)});
  }
  return times;
}

}  // namespace wefft
