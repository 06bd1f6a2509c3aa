#include "runtime/measure/timeline.hpp"

#include <algorithm>

#include "runtime/measure/timer.hpp"

namespace wefft {

Timeline record_timeline(detail::PlanState& plan, Direction direction, std::span<const Arguments> arguments) {
  const Context context = detail::Access::context(plan.context);
  Timeline own;
  start_together(context);
  plan.half(direction).executable->run({.arguments = arguments, .timeline = &own});
  context.check();
  if (context.size() == context.local_ranks()) return own;
  Timeline all(context.size());
  for (const StepSpan& span : own.front()) {
    const std::vector<double> starts = gather(context, span.start_ms);
    const std::vector<double> ends = gather(context, span.end_ms);
    for (int rank = 0; rank < context.size(); ++rank) all[rank].push_back({starts[rank], ends[rank]});
  }
  return all;
}

double busy_ms(const Timeline& timeline, const std::vector<int>& steps) {
  double most = 0;
  for (const std::vector<StepSpan>& spans : timeline) {
    double total = 0;
    for (int step : steps) total += spans[step].end_ms - spans[step].start_ms;
    most = std::max(most, total);
  }
  return most;
}

Shares shares_of(const Program& program, const Timeline& timeline) {
  double end_ms = 0;
  double transfer_ms = 0;
  for (int step = 0; step < count(program.steps); ++step) {
    StepSpan latest;
    for (const std::vector<StepSpan>& spans : timeline)
      latest = {std::max(latest.start_ms, spans[step].start_ms), std::max(latest.end_ms, spans[step].end_ms)};
    end_ms = std::max(end_ms, latest.end_ms);
    if (program.steps[step].is_exchange()) transfer_ms += latest.end_ms - latest.start_ms;
  }
  return {end_ms - transfer_ms, transfer_ms};
}

}  // namespace wefft
