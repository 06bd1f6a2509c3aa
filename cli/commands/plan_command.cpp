#include "cli/commands/commands.hpp"
#include "cli/inspect/forecast.hpp"
#include "cli/inspect/program_json.hpp"
#include "cli/inspect/schedule_printer.hpp"
#include "cli/reports/plan_contents.hpp"
#include "cli/reports/plan_figure.hpp"
#include "cli/request/request.hpp"
#include "cli/request/streaming.hpp"
#include "planner/base/fail.hpp"
#include "planner/print/program_printer.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/verify/verifier.hpp"

namespace wefft::cli {
namespace {

std::string program_text(const CommandLine& line, const Blueprint& blueprint, const Program& program) {
  if (line.dot) return to_graphviz(program);
  if (!line.machine_file) return line.json ? to_json(blueprint, program) : to_pseudocode(blueprint, program);
  const Scaling scaling =
      modelled_scaling(blueprint, parse_machine(line.machine), requested_choices(line), program.direction);
  if (line.json) return to_json(blueprint, program, forecast_json(blueprint, program, scaling));
  return to_pseudocode(blueprint, program) + "\n" + forecast_text(blueprint, program, scaling);
}

// The blueprint's own choices make the same plan again.
std::string passes_text(const Blueprint& blueprint, Direction direction) {
  PassLog log(direction);
  make_blueprint(blueprint.problem, blueprint.machine, blueprint.choices, {.observe = std::ref(log)});
  return log.text();
}

}  // namespace

void plan_command(const CommandLine& line, const Job& job) {
  job.print(job.together([&] {
    if (asks_to_stream(line, job)) return streaming_plan_text(line);
    const Blueprint blueprint = requested_blueprint(line, job);
    if (line.svg) return plan_figure(blueprint, requested_direction(line));
    if (line.passes) return passes_text(blueprint, requested_direction(line));
    const int rank = parse_number<int>(line.rank, "--rank");
    if (rank >= blueprint.machine.ranks) {
      fail<BadRequest>("--rank is {}, but the ranks are 0 to {}; choose one of them, or raise --ranks", rank,
                       blueprint.machine.ranks - 1);
    }
    const Program program = make_program(blueprint, requested_direction(line), rank);
    verify(program);
    std::string text = program_text(line, blueprint, program);
    if (!text.ends_with('\n')) text += '\n';
    if (!line.plan_file || line.dot) return text;
    const PlanFile file = requested_plan_file(line);
    if (line.json) return text.insert(1, fmt::format(R"("plan_file":{},)", contents_as_json(file)));
    return contents_as_text(file) + '\n' + text;
  }));
}

}  // namespace wefft::cli
