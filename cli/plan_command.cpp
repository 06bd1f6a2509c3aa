#include "cli/commands.hpp"
#include "cli/request.hpp"
#include "planner/fail.hpp"
#include "planner/printer.hpp"
#include "planner/problem_json.hpp"
#include "planner/program_json.hpp"
#include "planner/verifier.hpp"

namespace wefft::cli {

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
    std::string text = line.json  ? to_json(blueprint, program)
                       : line.dot ? to_graphviz(program)
                                  : to_pseudocode(blueprint, program);
    if (!text.ends_with('\n')) text += '\n';
    return text;
  }));
}

}  // namespace wefft::cli
