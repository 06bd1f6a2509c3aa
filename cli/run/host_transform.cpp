#include "cli/run/host_transform.hpp"

#include "cli/request/request.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/measure/known_values.hpp"

namespace wefft::cli {
namespace {

// A bad request is refused before any device starts.
Context context_for(const Job& job, const CommandLine& line, const Problem& problem) {
  const int ranks = job.together([&] { return requested_ranks(line, problem, job); });
  job.together([&] { validate(problem, ranks); });
  return job.make_context(ranks, line.device, requested_context_options(line));
}

}  // namespace

HostBlock block_of_problem(const Problem& problem, Direction reader, const Layout& layout) {
  HostBlock block = block_for(layout);
  block.wave_vectors = share_of(problem, reader, layout).wave_vectors;
  if (problem.element_bytes != 0) block.element = Dimensions(problem).input_element;
  return block;
}

HostTransform::HostTransform(const Job& job, const CommandLine& line, const Problem& problem,
                             const PlanOptions& options)
    : job_(job),
      problem_(problem),
      context_(context_for(job, line, problem)),
      plan_(job.together([&] { return requested_plan(line, context_, problem_, options); })) {}

std::string HostTransform::describe() const { return fmt::format("{}: {}", summary(problem_), context_.describe()); }

void HostTransform::execute(Direction direction, const std::function<void(HostBlock&)>& fill,
                            const std::function<void(HostBlock)>& take, const std::vector<Binding>& bindings) {
  Array<std::byte> source = job_.together([&] { return array_read_by(direction); });
  std::optional<Array<std::byte>> separate_target;
  job_.together([&] {
    if (!problem_.in_place) separate_target = array_read_by(opposite(direction));
    for (int local = 0; local < context_.local_ranks(); ++local) {
      HostBlock block = block_read_by(direction, local);
      fill(block);
      source.copy_from_host(block.bytes, local);
    }
  });

  // This is not done `together`: if it fails on one process, the others are stuck in an exchange and cannot agree.
  Array<std::byte>& target = separate_target ? *separate_target : source;
  if (!problem_.pipeline.empty()) {
    plan_.run(source, target, bindings);
  } else {
    direction == Direction::backward ? plan_.backward(source, target) : plan_.forward(source, target);
  }
  context_.synchronize();

  for (int local = 0; local < context_.local_ranks(); ++local) {
    take(job_.together([&] {
      HostBlock block = block_read_by(opposite(direction), local);
      target.copy_to_host(block.bytes, local);
      return block;
    }));
  }
}

Layout HostTransform::layout_read_by(Direction reader, int local) const {
  const int rank = context_.first_rank() + local;
  return reader == Direction::forward ? plan_.input_layout(rank) : plan_.output_layout(rank);
}

HostBlock HostTransform::block_read_by(Direction reader, int local) const {
  return block_of_problem(problem_, reader, layout_read_by(reader, local));
}

Array<std::byte> HostTransform::array_read_by(Direction reader) const {
  return reader == Direction::forward ? plan_.make_input<std::byte>() : plan_.make_output<std::byte>();
}

}  // namespace wefft::cli
