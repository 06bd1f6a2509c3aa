#include "bench/harness/reference.hpp"

#include "bench/baselines/baseline_kernels.hpp"
#include "bench/baselines/cufft_baseline.hpp"
#include "planner/lower/axis_body.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/problem_json.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

Index input_bytes(const Problem& problem) {
  const Dimensions dimensions(problem);
  return product(dimensions.real_space) * dimensions.input_element.bytes();
}

std::string subject_of(const Problem& problem) {
  return has_baseline(problem) ? wefft::to_json(undistributed(problem)) : std::to_string(input_bytes(problem));
}

}  // namespace

double time_pass(const Context& alone, Index bytes) {
  Backend& backend = *Access::state(alone)->backend;
  constexpr Index kRow = 1024;
  const Problem field{.shape = {ceil_div(bytes, kRow * Element().bytes()), kRow}, .kind = Kind::none};
  const Layout layout = Access::layout(make_blueprint(field, {}), Direction::forward, 0);
  const Memory from = backend.allocate(0, layout.bytes());
  const Memory to = backend.allocate(0, bytes);
  fill(alone, {0, from.get(), layout});
  return copy_ms(alone, to.get(), from.get(), bytes);
}

Reference::Reference(const Context& context, const Problem& problem, bool with_baseline)
    : subject_(subject_of(problem)) {
  if (!with_baseline) return;
  Team& team = Access::state(context)->team;
  // The processes may share a GPU.
  team.together([&] { context.synchronize(); });
  team.together([&] {
    if (team.rank() != 0) return;
    const Context alone = context.on_gpu() ? Context::local({context.gpu()}) : Context::cpu();
    pass_ms_ = time_pass(alone, input_bytes(problem));
    if (has_baseline(problem)) run_baseline(alone, undistributed(problem));
  });
  if (team.size() == 1) return;
  spectrum_ = {};
  pass_ms_ = slowest(context, pass_ms_.value_or(0));
  if (!has_baseline(problem)) return;
  for (std::optional<double>& ms : baseline_ms_) ms = slowest(context, ms.value_or(0));
}

void Reference::run_baseline(const Context& alone, const Problem& problem) {
  const Blueprint blueprint = make_blueprint(problem, {}, {.engines = {Engine::cufft}});
  const Layout input = Access::layout(blueprint, Direction::forward, 0);
  const Layout output = Access::layout(blueprint, Direction::backward, 0);
  Backend& backend = *Access::state(alone)->backend;
  const Memory field = backend.allocate(0, input.bytes());
  spectrum_ = backend.allocate(0, output.bytes());
  fill(alone, {0, spectrum_.get(), output});

  const auto time = [&](Direction direction, void* source, void* target) {
    const Baseline baseline = make_baseline(alone, problem, direction);
    baseline(source, target, nullptr);
    baseline_ms_[static_cast<int>(direction)] =
        graph_ms(alone, [&](Stream stream) { baseline(source, target, stream); });
  };
  // The backward transform is timed first, on random values, since a c2r destroys the spectrum.
  time(Direction::backward, spectrum_.get(), field.get());
  fill(alone, {0, field.get(), input});
  time(Direction::forward, field.get(), spectrum_.get());
}

bool Reference::serves(const Problem& problem, bool with_baseline) const {
  return with_baseline == pass_ms_.has_value() && subject_of(problem) == subject_;
}

double Reference::error_of(PlanArrays& arrays, Direction direction, const Work& work) const {
  if (!spectrum_) return arrays.error_of(direction, work);
  const auto values_read_by = [this](Direction reader) {
    const void* dense = reader == Direction::forward ? nullptr : spectrum_.get();
    return [dense](const Share&) { return BlockValues{.dense = dense}; };
  };
  // The spectrum is unscaled, so a backward transform of it gives the field times the number of points.
  const Problem& problem = arrays.plan().blueprint.problem;
  Problem by_points = problem;
  by_points.norm = Norm::backward;
  arrays.run_on(direction, values_read_by(direction), work);
  return arrays.error_in_result(direction, values_read_by(opposite(direction)),
                                scale_factor(problem, direction) / scale_factor(by_points, direction));
}

}  // namespace wefft::bench
