#include "bench/measure.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "bench/array_tools.hpp"
#include "bench/cufft_baseline.hpp"
#include "bench/timer.hpp"
#include "planner/cost.hpp"
#include "planner/lowering.hpp"
#include "planner/problem_json.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

// The worst of any process. Doubles that are not negative sort as their bits do, with NaN last.
double worst(const Context& context, double error) {
  const auto bits = std::bit_cast<std::int64_t>(std::abs(error));
  return std::bit_cast<double>(-Access::state(context)->team.minimum(-bits));
}

}  // namespace

double tolerance(Precision precision) { return precision == f32 ? 2e-6 : 5e-15; }

Reference::Reference(const Context& context, const Problem& problem)
    : problem_(undistributed(problem)), alone_(context.on_gpu() ? Context::local({context.gpu()}) : Context::cpu()) {
  // One process after another, in case they share a GPU.
  Team& all = Access::state(context)->team;
  for (int turn = 0; turn < all.size(); ++turn) {
    all.together([&] {
      if (turn != all.rank()) return;
      const Blueprint blueprint = make_blueprint(problem_, {}, {.engines = {Engine::cufft}});
      const Layout input = Access::layout(blueprint, Direction::forward, 0);
      Backend& backend = *Access::state(alone_)->backend;
      const Memory field = backend.allocate(0, input.bytes());
      spectrum_ = backend.allocate(0, Access::layout(blueprint, Direction::backward, 0).bytes());
      fill(alone_, {0, field.get(), input, problem_.batch});
      pass_ms_ = copy_ms(alone_, spectrum_.get(), field.get(), input.bytes());

      const auto time = [&](Direction direction, void* source, void* target) {
        const Baseline baseline = make_baseline(alone_, problem_, direction);
        baseline(source, target, nullptr);
        baseline_ms_[static_cast<int>(direction)] =
            graph_ms(alone_, [&](Stream stream) { baseline(source, target, stream); });
      };
      // Backward first, on the copied random values: a c2r destroys the spectrum.
      time(Direction::backward, spectrum_.get(), field.get());
      fill(alone_, {0, field.get(), input, problem_.batch});
      time(Direction::forward, field.get(), spectrum_.get());
    });
  }
}

bool Reference::serves(const Problem& problem) const {
  return wefft::to_json(undistributed(problem)) == wefft::to_json(problem_);
}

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
                      side == 0 ? nullptr : reference_.spectrum(), factor});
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
  return worst(context_, total.error == 0 ? 0 : std::sqrt(total.error / total.reference));
}

std::vector<StepTime> Trial::time_steps(Direction direction) {
  Executable& executable = *state_.half(direction).executable;
  const std::vector<Step>& steps = state_.half(direction).programs.front().steps;
  std::vector<StepTime> times;
  for (int step = 0; step < count(steps); ++step) {
    const double ms = graph_ms(context_, [&](Stream stream) {
      const std::vector<Arguments> on_stream = arguments(direction, stream);
      executable.run({.arguments = on_stream, .only_step = step});
    });
    const KernelResources resources = executable.resources(step);
    times.push_back({steps[step].label, ms, resources.registers, resources.spilled_bytes});
  }
  return times;
}

Row Trial::measure(const std::string& name, Direction direction) {
  Row row{.name = name,
          .baseline_ms = reference_.baseline_ms(direction),
          .pass_ms = reference_.pass_ms(),
          .error = check(direction),
          .tolerance = tolerance(state_.blueprint.problem.precision)};
  std::vector<Arguments> timed = arguments(direction);
  row.ms = time_ms(context_, [&](Stream stream) {
    for (Arguments& rank : timed) rank.stream = stream;
    plan_.execute(direction, timed);
  });
  row.steps = time_steps(direction);
  const Program& program = state_.half(direction).programs.front();
  row.figures["sweeps"] = cost_of(program).sweeps;
  row.figures["workspace_in_L"] =
      static_cast<double>(program.workspace_bytes) / static_cast<double>(program.largest_block_bytes);
  return row;
}

}  // namespace wefft::bench
