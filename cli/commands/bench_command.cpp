#include "bench/bench.hpp"
#include "bench/suites/job_suites.hpp"
#include "bench/suites/published.hpp"
#include "cli/commands/commands.hpp"
#include "cli/job/output_file.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"

namespace wefft::cli {
namespace {

// Returns nothing if a suite brings its own problems.
std::optional<Problem> problem_to_time(const CommandLine& line) {
  if (line.suite.empty() && !line.has_problem() && !line.plan_file) {
    throw BadRequest("there is nothing to time; give a problem, as in --shape 256x256x256, or --suite core");
  }
  if (line.suite.empty()) return requested_problem(line);
  if (line.trace) throw BadRequest("--trace follows one problem; give it with --shape, and leave --suite out");
  if (line.effort.value_or(Effort::estimate) != Effort::estimate) {
    throw BadRequest("a suite measures the heuristics' plans; leave --effort out, or time one problem with --shape");
  }
  if (bench::is_job_suite(line.suite)) {
    if (line.ranks || line.backward) {
      throw BadRequest(
          "this suite has its own ranks, one for each process of a job, and its own directions; pick among them with "
          "--filter");
    }
    return line.has_problem() ? std::optional(requested_problem(line)) : std::nullopt;
  }
  const bool has_options = line.ranks || line.choices_file || line.chunks || line.workspace_limit ||
                           line.machine_file || line.engine != "auto" || line.transport != "auto";
  if (line.has_problem() || has_options || line.backward) {
    throw BadRequest("this suite has its own problems, ranks, options and directions; pick among them with --filter");
  }
  return std::nullopt;
}

// This executes plans, so it cannot run under `together`. Refusals come from planning, and so reach every process.
bench::Outcome run_on_all(const bench::Request& request) {
  try {
    return bench::run(request);
  } catch (const BadRequest& refusal) {
    throw Failure::from(refusal);
  } catch (const Unsupported& refusal) {
    throw Failure::from(refusal);
  }
}

}  // namespace

void bench_command(const CommandLine& line, const Job& job) {
  const auto problem = job.together([&] { return problem_to_time(line); });
  if (line.suite == "published") {
    return job.print(job.together([&] { return bench::published_report(line.filter, line.json); }));
  }
  const PlanOptions options = job.together([&] { return requested_options(line); });
  const int ranks =
      line.suite.empty() ? job.together([&] { return requested_ranks(line, problem.value(), job); }) : job.size();

  // The first process writes the trace alone, so the others need not see its folder.
  job.on_first_process([&] {
    if (!line.trace) return;
    require_own_outputs(line, {{"the trace", *line.trace}});
    require_writable_output(*line.trace);
  });

  const auto context_on = [&](const std::string& machine) {
    ContextOptions context_options = requested_context_options(line);
    context_options.machine = machine;
    return job.make_context(ranks, line.device, context_options);
  };
  const bench::Outcome outcome = run_on_all({.context = context_on(line.machine),
                                             .context_on = context_on,
                                             .make_plan = std::bind_front(requested_plan, std::cref(line)),
                                             .problem = problem,
                                             .options = options,
                                             .direction = requested_direction(line),
                                             .suite = line.suite,
                                             .filter = line.filter,
                                             .json = line.json,
                                             .prints = job.is_first(),
                                             .traces = line.trace.has_value()});
  job.print("");  // This flushes the rows.
  if (line.trace) job.on_first_process([&] { write_output(*line.trace, outcome.trace); });
  if (!outcome.all_right) throw Failure(1, "a result was wrong; please report this command and 'wefft doctor'");
}

}  // namespace wefft::cli
