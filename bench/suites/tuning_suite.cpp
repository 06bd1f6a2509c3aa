#include "bench/suites/tuning_suite.hpp"

#include <algorithm>
#include <cmath>

#include "bench/harness/filter.hpp"
#include "bench/harness/scratch_variable.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/plan_request.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

constexpr int kRounds = 5;
constexpr int kLongSearchFactor = 10;

struct TuningCase {
  Problem problem;
  int ranks;
  /// If set, the search starts here, and the baseline is a much longer search instead of the default.
  std::optional<Choices> poor_start = {};

  std::string name() const {
    const std::vector<int>& grid = problem.decomposition.grid;
    return fmt::format("{} on {}, {}", summary(problem), grid.empty() ? std::to_string(ranks) : shape_text(grid),
                       poor_start ? "poor start against a long search" : "tuned");
  }
};

std::vector<TuningCase> tuning_cases() {
  const Problem cube{.shape = {768, 768, 768}, .precision = f32};
  return {{cube, 8},
          {{.shape = {640, 640, 640}, .kind = r2c, .precision = f32, .decomposition = {2, 4}}, 8},
          {{.shape = {448, 512, 384}, .decomposition = {2, 4}}, 8},
          {{.shape = {500, 360, 294}, .kind = r2c}, 6},
          {{.shape = {2048, 96, 1000}, .precision = f32}, 3},
          {{.shape = {251, 360, 400}, .kind = r2c, .batch = 2}, 5},
          {cube, 8, Choices{.grid = {1, 8}, .transport = Transport::copy, .engines = {Engine::cufft}}}};
}

// A plan that takes turns with another in being timed.
class Contestant {
 public:
  Contestant(const Context& context, const Problem& problem, const Choices& choices)
      : context_(context),
        plan_(context, problem, {.choices = to_json(choices), .effort = Effort::estimate}),
        arrays_(plan_) {
    arrays_.fill_at_random();
  }

  void time_once() {
    times_.push_back(time_ms(context_, [&](Stream stream) {
      for (Direction direction : kDirections) plan_.execute(direction, arrays_.arguments(direction, stream));
    }));
  }
  double ms() const { return median(times_); }

  double error() {
    const double forward = arrays_.error_of(Direction::forward);
    return std::hypot(forward, arrays_.error_of(Direction::backward));
  }

  void list_steps(std::string_view title, Row& row) {
    for (Direction direction : kDirections) {
      const Program& program = Access::state(plan_)->half(direction).programs.front();
      for (const std::vector<int>& chunks : chunks_of_steps(program)) {
        const Step& step = program.steps[chunks[0]];
        std::string label = fmt::format("{}: {}", title, step.label);
        const auto* kernel = std::get_if<KernelStep>(&step.work);
        for (const Sweep& sweep : kernel_key(step).empty() ? std::vector<Sweep>{} : kernel->sweeps) {
          const Tile& tile = sweep.tile;
          label += fmt::format(" [{}, {} lines, {} threads, {} blocks]", shape_text(tile.radices), tile.lines,
                               tile.threads(), tile.resident_blocks);
        }
        if (kernel != nullptr && kernel->lead_planes > 0) label += fmt::format(" lead {}", kernel->lead_planes);
        row.steps.push_back({label, arrays_.time_alone(direction, chunks)});
      }
    }
  }

 private:
  static constexpr std::array kDirections{Direction::forward, Direction::backward};

  const Context& context_;
  Plan plan_;
  PlanArrays arrays_;
  std::vector<double> times_;
};

Row measure_tuning(int gpu, const TuningCase& one, std::chrono::duration<double> budget) {
  const ScratchVariable tunings("WEFFT_TUNING_DIR");
  const ScratchVariable cache("WEFFT_CACHE_DIR");
  const Context context = Context::local(std::vector(one.ranks, gpu));
  const auto tune_for = [&](std::chrono::duration<double> seconds, const Choices& start) {
    return tune_plan(Access::state(context), one.problem, {}, {.budget = seconds, .start = start});
  };
  const TuningReport report = tune_for(budget, one.poor_start.value_or(Choices{}));
  const Choices usual = make_blueprint(one.problem, Access::state(context)->machine).choices;
  Row row{.name = fmt::format("{} ({})", one.name(), describe_change(report.winner, usual))};
  row.figures = {
      {"seconds", report.seconds}, {"plans_timed", count(report.candidates)}, {"tiles_timed", report.tiles_timed}};

  Choices rival = usual;
  if (one.poor_start) {
    const TuningReport longer = tune_for(kLongSearchFactor * budget, {});
    rival = longer.winner.choices;
    row.figures["start_ms"] = report.candidates.front().ms;
    row.figures["long_search_seconds"] = longer.seconds;
    row.figures["long_search_tiles_timed"] = longer.tiles_timed;
  }
  Contestant tuned(context, one.problem, report.winner.choices);
  Contestant baseline(context, one.problem, rival);
  for (int round = 0; round < kRounds; ++round) {
    baseline.time_once();
    tuned.time_once();
  }
  row.ms = tuned.ms();
  row.baseline_ms = baseline.ms();
  baseline.list_steps("baseline", row);
  tuned.list_steps("tuned", row);
  row.error = tuned.error();
  row.tolerance = error_bound(one.problem);
  return row;
}

}  // namespace

void run_tuning_suite(const Context& context, const std::string& filter, std::chrono::duration<double> budget,
                      const std::function<void(Row)>& add) {
  std::vector<TuningCase> cases = tuning_cases();
  std::erase_if(cases, [&](const TuningCase& one) { return !passes_filter(one.name(), filter); });
  if (cases.empty()) fail<BadRequest>("no case of the suite 'tuning' has '{}' in its name", filter);
  for (const TuningCase& one : cases) add(measure_tuning(context.gpu(), one, budget));
}

}  // namespace wefft::bench
