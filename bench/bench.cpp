#include "bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "bench/harness/compile_together.hpp"
#include "bench/harness/filter.hpp"
#include "bench/harness/halo_rows.hpp"
#include "bench/harness/room.hpp"
#include "bench/harness/trace.hpp"
#include "bench/suites/accuracy.hpp"
#include "bench/suites/host_costs.hpp"
#include "bench/suites/host_suite.hpp"
#include "bench/suites/job_suites.hpp"
#include "bench/suites/layouts_suite.hpp"
#include "bench/suites/parts_suites.hpp"
#include "bench/suites/pipelines_suite.hpp"
#include "bench/suites/tuning_suite.hpp"
#include "planner/base/fail.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/validate.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

constexpr Index kMostPointsForTwoSets = Index{1} << 27;

// The baseline takes two whole arrays, and a work area as large, on the first process's GPU.
bool has_room_for_baseline(const Context& context, const Problem& problem) {
  if (context.size() == context.local_ranks()) return true;
  return 3 * product(Dimensions(problem).lengths) * Element{problem.precision}.bytes() <= room_per_process(context);
}

void compare_with_unchunked(Row& row, const Row& whole) {
  row.baseline_ms = whole.ms;
  if (!whole.is_right()) row.error = whole.error;
  // A kernel that stores into peers computes and transfers at once.
  if (!whole.figures.contains("transfer_ms")) return;
  for (const char* share : {"compute_ms", "transfer_ms"}) row.figures[share] = whole.figures.at(share);
  row.figures["transfer_to_compute"] = whole.figures.at("transfer_ms") / whole.figures.at("compute_ms");
}

[[noreturn]] void refuse_filter(const Request& request) {
  fail<BadRequest>("no case of the suite '{}' has '{}' in its name", request.suite, request.filter);
}

class Runner {
 public:
  explicit Runner(const Request& request) : request_(request) {}

  void run(const Context& context, const Case& one) {
    if (one.problem.halo) return run_halo(context, one);
    const bool with_baseline = one.versus == Versus::undistributed && has_room_for_baseline(context, one.problem);
    if (!reference_ || !reference_->serves(one.problem, with_baseline)) {
      reference_.reset();
      reference_ = std::make_unique<Reference>(context, one.problem, with_baseline);
    }
    const std::optional<Row> whole =
        one.versus == Versus::unchunked ? std::optional(measure_once(context, unchunked(one))) : std::nullopt;
    Plan plan = request_.make_plan(context, one.problem, one.options);
    Trial trial(context, plan, *reference_);
    for (Direction direction : one.directions) {
      Row row = trial.measure(one.name(direction), direction, one.launch);
      if (whole) compare_with_unchunked(row, *whole);
      if (one.times_calls && direction == one.directions.front())
        measure_calls(context, plan, *reference_, trial, direction, row);
      if (one.times_planning && direction == one.directions.front())
        measure_planning(context, one.problem, one.options, row);
      if (one.times_loading && direction == one.directions.front()) measure_loading(context, plan, row);
      if (!one.group.empty() && row.baseline_ms) ratios_[one.mean_name(direction)].push_back(row.ms / *row.baseline_ms);
      if (request_.traces) {
        const Timeline timeline = typical_timeline(trial.arrays(), direction, row.ms);
        if (request_.prints) trace_ = to_trace_events(Access::state(plan)->blueprint, direction, timeline);
      }
      add(std::move(row));
    }
  }

  void add(Row row) {
    if (rows_.empty()) print(fmt::format("On {}\n{}", device(), table_header()));
    print(to_text(row));
    rows_.push_back(std::move(row));
  }

  Outcome finish() const {
    if (rows_.empty()) refuse_filter(request_);
    for (const auto& [group, ratios] : ratios_) {
      double logs = 0;
      for (double ratio : ratios) logs += std::log(ratio);
      print(fmt::format("{}: geometric mean {:.3f}, worst {:.3f}, of {} ratios\n", group,
                        std::exp(logs / count(ratios)), *std::max_element(ratios.begin(), ratios.end()),
                        ratios.size()));
    }
    print(model_summary(rows_));
    if (request_.prints && request_.json) fmt::print("{}", to_json(rows_, device()));
    return {std::all_of(rows_.begin(), rows_.end(), [](const Row& row) { return row.is_right(); }), trace_};
  }

 private:
  void run_halo(const Context& context, const Case& one) {
    Plan plan = request_.make_plan(context, one.problem, one.options);
    for (Direction direction : one.directions) {
      add(measure_halo(context, plan, direction, one.name(direction)));
      if (!request_.traces) continue;
      const Timeline timeline = typical_timeline(PlanArrays(plan), direction, rows_.back().ms);
      if (request_.prints) trace_ = to_trace_events(Access::state(plan)->blueprint, direction, timeline);
    }
  }

  Row measure_once(const Context& context, const Case& one) const {
    Plan plan(context, one.problem, one.options);
    return Trial(context, plan, *reference_).measure(one.name(one.directions.front()), one.directions.front());
  }

  std::string device() const { return Access::state(request_.context)->backend->name(); }

  void print(const std::string& text) const {
    if (!request_.prints || request_.json) return;
    fmt::print("{}", text);
    std::fflush(stdout);
  }

  const Request& request_;
  std::unique_ptr<Reference> reference_;
  std::vector<Row> rows_;
  std::map<std::string, std::vector<double>> ratios_;
  std::string trace_;
};

std::vector<Case> selected_cases(const Request& request, std::vector<Case> cases) {
  for (Case& one : cases) {
    one.options.effort = Effort::estimate;  // suites measure the defaults
    std::erase_if(one.directions,
                  [&](Direction direction) { return !passes_filter(one.name(direction), request.filter); });
  }
  std::erase_if(cases, [](const Case& one) { return one.directions.empty(); });
  if (cases.empty()) refuse_filter(request);
  return cases;
}

void run_problem(const Request& request, const Problem& problem, Runner& runner) {
  const Context& context = request.context;
  validate(problem, context.size());
  const bool has_room = product(Dimensions(problem).lengths) <= kMostPointsForTwoSets;
  const Case one{problem, context.size(), request.options, {request.direction}, context.on_gpu() && has_room};
  blueprint_of(one, machine_of(one, context));  // refuses a bad request before the baseline is timed
  runner.run(context, one);
}

void run_job_suite(const Request& request, Runner& runner) {
  const Context& job = request.context;
  const std::vector<Case> cases =
      selected_cases(request, job_suite_cases(request.suite, job, request.problem, request.options));
  Access::state(job)->team.together([&] {
    if (job.first_rank() != 0) return;
    std::vector<Blueprint> blueprints;
    for (const Case& one : cases) {
      if (!one.obstacle.empty()) continue;
      blueprints.push_back(blueprint_of(one, machine_of(one, job)));
      if (one.versus == Versus::unchunked) blueprints.push_back(blueprint_of(unchunked(one), machine_of(one, job)));
    }
    compile_together(job, blueprints);
  });
  // There is a context for each machine, which is kept since NCCL takes seconds to start.
  std::map<std::string, Context> contexts{{job.machine(), job}};
  for (const Case& one : cases) {
    if (!one.obstacle.empty()) {
      for (Direction direction : one.directions) runner.add({.name = one.name(direction), .skipped = one.obstacle});
      continue;
    }
    const std::string machine = wefft::to_json(machine_of(one, job));
    if (!contexts.contains(machine)) contexts.emplace(machine, request.context_on(machine));
    runner.run(contexts.at(machine), one);
  }
}

void run_local_suite(const Request& request, Runner& runner) {
  const Context& context = request.context;
  const bool of_tuning = request.suite == "tuning";
  const std::map<std::string, decltype(&run_host_suite)> with_own_rows{
      {"host", run_host_suite}, {"layouts", run_layouts_suite}, {"pipelines", run_pipelines_suite}};
  const auto own = with_own_rows.find(request.suite);
  const std::vector<Case> cases = of_tuning || own != with_own_rows.end()
                                      ? std::vector<Case>{}
                                      : selected_cases(request, suite_cases(request.suite));
  const bool of_accuracy = request.suite == "accuracy";
  if (context.size() != context.local_ranks())
    fail<BadRequest>("the suite '{}' puts all ranks on one GPU; run it without mpirun", request.suite);
  if (!context.on_gpu() && !of_accuracy)
    fail<Unsupported>("the timing suites need a GPU; on the CPU, time one problem with --shape");
  if (own != with_own_rows.end())
    return own->second(context, request.filter, [&](Row row) { runner.add(std::move(row)); });
  if (of_tuning) {
    return run_tuning_suite(context, request.filter, request.options.tuning_budget,
                            [&](Row row) { runner.add(std::move(row)); });
  }
  std::vector<Blueprint> blueprints;
  for (const Case& one : cases)
    blueprints.push_back(blueprint_of(one, {one.ranks, Ranks::local, Access::state(context)->machine.gpu}));
  compile_together(context, blueprints);
  for (const Case& one : cases) {
    if (of_accuracy) {
      runner.add(measure_accuracy(context, one));
    } else {
      runner.run(Context::local(std::vector(one.ranks, context.gpu())), one);
    }
  }
}

}  // namespace

Outcome run(const Request& request) {
  Runner runner(request);
  const auto add = [&](Row row) { runner.add(std::move(row)); };
  if (request.suite == "memory") {
    run_memory_suite(request, add);
  } else if (request.suite == "overlap" && request.context.size() == request.context.local_ranks()) {
    run_paced_suite(request, add);
  } else if (is_job_suite(request.suite)) {
    run_job_suite(request, runner);
  } else if (request.problem) {
    run_problem(request, *request.problem, runner);
  } else {
    run_local_suite(request, runner);
  }
  return runner.finish();
}

}  // namespace wefft::bench
