#include "bench/reference.hpp"

#include "bench/cufft_baseline.hpp"
#include "planner/problem_json.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft::bench {

using detail::Access;

Reference::Reference(const Context& context, const Problem& problem, bool with_baseline)
    : problem_(undistributed(problem)) {
  detail::ContextState& state = *Access::state(context);
  if (with_baseline) {
    // The processes may share a GPU.
    state.team.together([&] { context.synchronize(); });
    state.team.together([&] {
      if (state.team.rank() == 0) run_baseline(context);
    });
    if (state.team.size() == 1) return;
    spectrum_ = {};
    pass_ms_ = slowest(context, pass_ms_.value_or(0));
    for (std::optional<double>& ms : baseline_ms_) ms = slowest(context, ms.value_or(0));
  }
  known_.emplace(context, problem_);
}

void Reference::run_baseline(const Context& context) {
  const Context alone = context.on_gpu() ? Context::local({context.gpu()}) : Context::cpu();
  const Blueprint blueprint = make_blueprint(problem_, {}, {.engines = {Engine::cufft}});
  const Layout input = Access::layout(blueprint, Direction::forward, 0);
  Backend& backend = *Access::state(alone)->backend;
  const Memory field = backend.allocate(0, input.bytes());
  spectrum_ = backend.allocate(0, Access::layout(blueprint, Direction::backward, 0).bytes());
  fill(alone, {0, field.get(), input, problem_.batch});
  pass_ms_ = copy_ms(alone, spectrum_.get(), field.get(), input.bytes());

  const auto time = [&](Direction direction, void* source, void* target) {
    const Baseline baseline = make_baseline(alone, problem_, direction);
    baseline(source, target, nullptr);
    baseline_ms_[static_cast<int>(direction)] =
        graph_ms(alone, [&](Stream stream) { baseline(source, target, stream); });
  };
  // Backward first, on the copied random values: a c2r destroys the spectrum.
  time(Direction::backward, spectrum_.get(), field.get());
  fill(alone, {0, field.get(), input, problem_.batch});
  time(Direction::forward, field.get(), spectrum_.get());
}

bool Reference::serves(const Problem& problem, bool with_baseline) const {
  return with_baseline == pass_ms_.has_value() && wefft::to_json(undistributed(problem)) == wefft::to_json(problem_);
}

WholeArray Reference::values(Direction reader, int local) const {
  return known_ ? known_->of(reader, local) : WholeArray{reader == Direction::forward ? nullptr : spectrum_.get()};
}

}  // namespace wefft::bench
