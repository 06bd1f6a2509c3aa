#include "cli/host_transform.hpp"

#include "cli/request.hpp"
#include "planner/dimensions.hpp"
#include "planner/names.hpp"
#include "planner/validate.hpp"
#include "runtime/measure/known_values.hpp"

namespace wefft::cli {
namespace {

// A bad request is refused before any device starts.
Context context_for(const Job& job, const CommandLine& line, const Problem& problem) {
  const int ranks = job.together([&] { return requested_ranks(line, problem, job); });
  job.together([&] { validate(problem, ranks); });
  return job.make_context(ranks, line.device, requested_context_options(line));
}

Extents after(Index first, Extents rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

}  // namespace

HostTransform::HostTransform(const Job& job, const CommandLine& line, const Problem& problem)
    : job_(job),
      problem_(problem),
      options_(job.together([&] { return requested_options(line); })),
      context_(context_for(job, line, problem)),
      plan_(job.together([&] { return requested_plan(line, context_, problem_, options_); })) {}

std::string HostTransform::describe() const { return fmt::format("{}: {}", summary(problem_), context_.describe()); }

void HostTransform::execute(Direction direction, const std::function<void(HostBlock&)>& fill,
                            const std::function<void(const HostBlock&)>& take) {
  const bool from_spectrum = direction == Direction::backward;
  Array<std::byte> source = job_.together([&] { return make_array(from_spectrum); });
  std::optional<Array<std::byte>> separate_target;
  job_.together([&] {
    if (!problem_.in_place) separate_target = make_array(!from_spectrum);
    for (int local = 0; local < context_.local_ranks(); ++local) {
      HostBlock block = make_block(from_spectrum, local, source.size(local));
      fill(block);
      source.copy_from_host(block.bytes, local);
    }
  });

  // Not `together`: if this fails on one process, the others are stuck in an exchange and cannot agree.
  Array<std::byte>& target = separate_target ? *separate_target : source;
  from_spectrum ? plan_.backward(source, target) : plan_.forward(source, target);
  context_.synchronize();

  job_.together([&] {
    for (int local = 0; local < context_.local_ranks(); ++local) {
      HostBlock block = make_block(!from_spectrum, local, target.size(local));
      target.copy_to_host(block.bytes, local);
      take(block);
    }
  });
}

std::vector<Layout> HostTransform::output_layouts() const {
  std::vector<Layout> layouts;
  layouts.reserve(context_.local_ranks());
  for (int local = 0; local < context_.local_ranks(); ++local) layouts.push_back(layout(true, local));
  return layouts;
}

Layout HostTransform::layout(bool of_spectrum, int local) const {
  const int rank = context_.first_rank() + local;
  return of_spectrum ? plan_.output_layout(rank) : plan_.input_layout(rank);
}

HostBlock HostTransform::make_block(bool of_spectrum, int local, std::size_t bytes) const {
  const Layout held = layout(of_spectrum, local);
  const Dimensions dimensions(problem_);
  Share share = share_of(problem_, of_spectrum ? Direction::backward : Direction::forward, held);
  return {.element = of_spectrum ? dimensions.output_element : dimensions.input_element,
          .box = std::move(share.box),
          .strides = after(held.batch_stride(), held.strides()),
          .bytes = std::vector<std::byte>(bytes),
          .first = held.offset(),
          .wave_vectors = std::move(share.wave_vectors)};
}

Array<std::byte> HostTransform::make_array(bool of_spectrum) const {
  return of_spectrum ? plan_.make_output<std::byte>() : plan_.make_input<std::byte>();
}

}  // namespace wefft::cli
