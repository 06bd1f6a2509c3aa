#include "cli/run/host_transform.hpp"

#include "cli/request/request.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::cli {

Plan plan_on_ranks(const CommandLine& line, const Job& job, const Problem& problem, const PlanOptions& options) {
  const int ranks = job.together([&] { return requested_ranks(line, problem, job); });
  job.together([&] { validate(problem, ranks); });  // A bad request is refused before any device starts.
  const Context context = job.make_context(ranks, line.device, requested_context_options(line));
  return job.together([&] { return requested_plan(line, context, problem, options); });
}

Context context_of(const Plan& plan) { return detail::Access::context(detail::Access::state(plan)->context); }

std::string describe(const Plan& plan) {
  return fmt::format("{}: {}", summary(plan.problem()), context_of(plan).describe());
}

Layout layout_read_by(const Plan& plan, Direction reader, int local) {
  const int rank = context_of(plan).first_rank() + local;
  return reader == Direction::forward ? plan.input_layout(rank) : plan.output_layout(rank);
}

HostBlock block_of_problem(const Problem& problem, Direction reader, const Layout& layout) {
  HostBlock block = block_for(layout);
  block.wave_vectors = share_of(problem, reader, layout).wave_vectors;
  if (problem.element_bytes != 0) block.element = Dimensions(problem).input_element;
  return block;
}

HostTransform::HostTransform(Plan& plan, Direction direction, const std::function<void(HostBlock&)>& fill)
    : plan_(plan), direction_(direction) {
  for (Direction reader : {direction, opposite(direction)}) {
    arrays_.push_back(reader == Direction::forward ? plan.make_input<std::byte>() : plan.make_output<std::byte>());
    if (plan.problem().in_place) break;
  }
  for (int local = 0; local < arrays_.front().local_ranks(); ++local) {
    HostBlock block = block_of_problem(plan.problem(), direction, layout_read_by(plan, direction, local));
    fill(block);
    arrays_.front().copy_from_host(block.bytes, local);
  }
}

void HostTransform::enqueue(const std::vector<Binding>& bindings) {
  if (!plan_.problem().pipeline.empty()) return plan_.run(source(), target(), bindings);
  direction_ == Direction::forward ? plan_.forward(source(), target()) : plan_.backward(source(), target());
}

HostBlock HostTransform::result(int local) const {
  const Direction reader = opposite(direction_);
  HostBlock block = block_of_problem(plan_.problem(), reader, layout_read_by(plan_, reader, local));
  arrays_.back().copy_to_host(block.bytes, local);
  return block;
}

}  // namespace wefft::cli
