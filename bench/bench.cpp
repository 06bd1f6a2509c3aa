#include "bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "bench/accuracy.hpp"
#include "bench/host_costs.hpp"
#include "bench/suites.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/choices_json.hpp"
#include "planner/fail.hpp"
#include "planner/validate.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

constexpr Index kMostPointsForTwoSets = Index{1} << 27;

class Runner {
 public:
  explicit Runner(const Request& request) : request_(request) {}

  void run(const Context& context, const Case& one) {
    Plan plan(context, one.problem, one.options);
    if (!reference_ || !reference_->serves(one.problem)) reference_.emplace(context, one.problem);
    Trial trial(context, plan, *reference_);
    for (Direction direction : one.directions) {
      Row row = trial.measure(one.name(direction), direction);
      if (one.times_calls && direction == one.directions.front())
        measure_calls(context, plan, *reference_, trial, direction, row);
      if (one.times_planning && direction == one.directions.front())
        measure_planning(context, one.problem, one.options, row);
      if (!one.group.empty()) ratios_[one.group].push_back(row.ratio());
      add(std::move(row));
    }
  }

  void add(Row row) {
    if (rows_.empty()) print(fmt::format("On {}\n{}", device(), table_header()));
    print(to_text(row));
    rows_.push_back(std::move(row));
  }

  bool finish() const {
    for (const auto& [group, ratios] : ratios_) {
      double logs = 0;
      for (double ratio : ratios) logs += std::log(ratio);
      print(fmt::format("{}: geometric mean {:.3f}, worst {:.3f}, of {} ratios\n", group,
                        std::exp(logs / count(ratios)), *std::max_element(ratios.begin(), ratios.end()),
                        ratios.size()));
    }
    if (request_.prints && request_.json) fmt::print("{}", to_json(rows_, device()));
    return std::all_of(rows_.begin(), rows_.end(), [](const Row& row) { return row.is_right(); });
  }

 private:
  std::string device() const { return Access::state(request_.context)->backend->name(); }

  void print(const std::string& text) const {
    if (!request_.prints || request_.json) return;
    fmt::print("{}", text);
    std::fflush(stdout);
  }

  const Request& request_;
  std::optional<Reference> reference_;
  std::vector<Row> rows_;
  std::map<std::string, std::vector<double>> ratios_;
};

// One plan has too few kernels to keep many cores busy.
void compile_together(const Context& context, const std::vector<Case>& cases) {
  const detail::ContextState& state = *Access::state(context);
  std::map<std::string, KernelSource> by_text;
  for (const Case& one : cases) {
    const Blueprint blueprint = make_blueprint(one.problem, {one.ranks, Ranks::local, state.machine.gpu},
                                               with_options({}, one.options.engine, one.options.transport));
    for (Direction direction : {Direction::forward, Direction::backward}) {
      for (const Step& step : make_program(blueprint, direction, 0).steps) {
        if (!std::holds_alternative<KernelStep>(step.work)) continue;
        const KernelSource source = generate_kernel(step);
        by_text[source.text] = source;
      }
    }
  }
  std::vector<KernelSource> sources;
  sources.reserve(by_text.size());
  for (const auto& entry : by_text) sources.push_back(entry.second);
  KernelCache().binaries(*state.backend->compiler(0), sources);
}

std::vector<Case> selected_cases(const Request& request) {
  std::vector<Case> cases = suite_cases(request.suite);
  for (Case& one : cases) {
    std::erase_if(one.directions,
                  [&](Direction direction) { return one.name(direction).find(request.filter) == std::string::npos; });
  }
  std::erase_if(cases, [](const Case& one) { return one.directions.empty(); });
  if (cases.empty()) fail<BadRequest>("no case of the suite '{}' has '{}' in its name", request.suite, request.filter);
  return cases;
}

}  // namespace

bool run(const Request& request) {
  Runner runner(request);
  const Context& context = request.context;
  if (request.problem) {
    const Problem& problem = *request.problem;
    validate(problem, context.size());
    const bool has_room = product(problem.shape) * problem.batch <= kMostPointsForTwoSets;
    runner.run(context, {problem, context.size(), request.options, {request.direction}, context.on_gpu() && has_room});
    return runner.finish();
  }
  const std::vector<Case> cases = selected_cases(request);
  const bool of_accuracy = request.suite == "accuracy";
  if (!context.on_gpu() && !of_accuracy)
    fail<Unsupported>("the timing suites need a GPU; on the CPU, time one problem with --shape");
  if (context.size() != context.local_ranks())
    fail<BadRequest>("the suites put all ranks on one GPU; run them without mpirun");
  compile_together(context, cases);
  for (const Case& one : cases) {
    if (of_accuracy) {
      runner.add(measure_accuracy(context, one));
    } else {
      runner.run(Context::local(std::vector(one.ranks, context.gpu())), one);
    }
  }
  return runner.finish();
}

}  // namespace wefft::bench
