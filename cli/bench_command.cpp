#include "bench/bench.hpp"
#include "cli/commands.hpp"
#include "cli/request.hpp"

namespace wefft::cli {
namespace {

std::optional<Problem> problem_unless_suite(const CommandLine& line) {
  if (line.suite.empty() && !line.has_problem) {
    throw BadRequest("there is nothing to time; give a problem, as in --shape 256x256x256, or --suite core");
  }
  if (line.suite.empty()) return requested_problem(line);
  const bool has_options = line.ranks || line.choices_file || line.engine != "auto" || line.transport != "auto";
  if (line.has_problem || has_options || line.backward) {
    throw BadRequest("a suite has its own problems, ranks, options and directions; pick among them with --filter");
  }
  return std::nullopt;
}

}  // namespace

void bench_command(const CommandLine& line, const Job& job) {
  const auto problem = job.together([&] { return problem_unless_suite(line); });
  const PlanOptions options = job.together([&] { return requested_options(line); });
  const int ranks = job.together([&] { return requested_ranks(line, problem.value_or(Problem{}), job); });
  const bench::Request request{.context = job.make_context(ranks, line.device),
                               .problem = problem,
                               .options = options,
                               .direction = requested_direction(line),
                               .suite = line.suite,
                               .filter = line.filter,
                               .json = line.json,
                               .prints = job.is_first()};
  // Not `together`, since it executes plans. Refusals come from planning, and so reach every process.
  try {
    const bool all_right = bench::run(request);
    job.print("");  // flushes
    if (!all_right) throw Failure(1, "a result was wrong; please report this command and 'wefft doctor'");
  } catch (const BadRequest& refusal) {
    throw Failure::from(refusal);
  } catch (const Unsupported& refusal) {
    throw Failure::from(refusal);
  }
}

}  // namespace wefft::cli
