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

HostTransform::HostTransform(const Job& job, const CommandLine& line, const Problem& problem)
    : job_(job),
      problem_(problem),
      options_(job.together([&] { return requested_options(line); })),
      context_(context_for(job, line, problem)),
      plan_(job.together([&] { return requested_plan(line, context_, problem_, options_); })) {}

std::string HostTransform::describe() const { return fmt::format("{}: {}", summary(problem_), context_.describe()); }

void HostTransform::execute(Direction direction, const std::function<void(HostBlock&)>& fill,
                            const std::function<void(HostBlock)>& take, const std::vector<Binding>& bindings) {
  const bool from_output = direction == Direction::backward;
  Array<std::byte> source = job_.together([&] { return make_array(from_output); });
  std::optional<Array<std::byte>> separate_target;
  job_.together([&] {
    if (!problem_.in_place) separate_target = make_array(!from_output);
    for (int local = 0; local < context_.local_ranks(); ++local) {
      HostBlock block = make_block(from_output, local);
      fill(block);
      source.copy_from_host(block.bytes, local);
    }
  });

  // Not `together`: if this fails on one process, the others are stuck in an exchange and cannot agree.
  Array<std::byte>& target = separate_target ? *separate_target : source;
  if (!problem_.pipeline.empty()) {
    plan_.run(source, target, bindings);
  } else {
    from_output ? plan_.backward(source, target) : plan_.forward(source, target);
  }
  context_.synchronize();

  for (int local = 0; local < context_.local_ranks(); ++local) {
    take(job_.together([&] {
      HostBlock block = make_block(!from_output, local);
      target.copy_to_host(block.bytes, local);
      return block;
    }));
  }
}

Layout HostTransform::layout(bool of_output, int local) const {
  const int rank = context_.first_rank() + local;
  return of_output ? plan_.output_layout(rank) : plan_.input_layout(rank);
}

HostBlock HostTransform::make_block(bool of_output, int local) const {
  return block_of_problem(problem_, of_output ? Direction::backward : Direction::forward, layout(of_output, local));
}

Array<std::byte> HostTransform::make_array(bool of_output) const {
  return of_output ? plan_.make_output<std::byte>() : plan_.make_input<std::byte>();
}

}  // namespace wefft::cli
