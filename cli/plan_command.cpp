#include "cli/commands.hpp"
#include "cli/request.hpp"
#include "planner/choices_json.hpp"
#include "planner/fail.hpp"
#include "planner/forecast.hpp"
#include "planner/printer.hpp"
#include "planner/problem_json.hpp"
#include "planner/program_json.hpp"
#include "planner/verifier.hpp"

namespace wefft::cli {
namespace {

std::string with_forecast(const CommandLine& line, const Blueprint& blueprint, const Program& program) {
  const PlanOptions options = requested_options(line);
  const Choices fixed = with_options(parse_choices(options.choices), options.engine, options.transport);
  const Forecast forecast = make_forecast(blueprint, program, parse_machine(line.machine), fixed);
  if (line.json) return to_json(blueprint, program, to_json(forecast, blueprint.machine, program));
  return to_pseudocode(blueprint, program) + "\n" + to_text(forecast, blueprint.machine, program);
}

}  // namespace

void plan_command(const CommandLine& line, const Job& job) {
  job.print(job.together([&] {
    const Blueprint blueprint = requested_blueprint(line, job);
    const int rank = parse_number<int>(line.rank, "--rank");
    if (rank >= blueprint.machine.ranks) {
      fail<BadRequest>("--rank is {}, but the ranks are 0 to {}; choose one of them, or raise --ranks", rank,
                       blueprint.machine.ranks - 1);
    }
    const Program program = make_program(blueprint, requested_direction(line), rank);
    verify(program);
    if (line.machine_file && !line.dot) return with_forecast(line, blueprint, program);
    std::string text = line.json  ? to_json(blueprint, program)
                       : line.dot ? to_graphviz(program)
                                  : to_pseudocode(blueprint, program);
    if (!text.ends_with('\n')) text += '\n';
    return text;
  }));
}

}  // namespace wefft::cli
