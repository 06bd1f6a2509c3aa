#include "cli/commands/commands.hpp"
#include "cli/job/output_file.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

// Never this machine's GPU, so that the same command writes the same bytes anywhere.
std::vector<int> requested_archs(const CommandLine& line) {
  if (line.archs.empty() && !parse_machine(line.machine).arch) {
    throw BadRequest("there is no GPU to compile for; give one, as in --arch sm_90, or a --machine file that has one");
  }
  std::vector<int> archs;
  archs.reserve(line.archs.size());
  for (const std::string& name : line.archs) archs.push_back(typical_gpu(parse_arch(name, "--arch")).arch);
  return archs;
}

// Returns what to tell the user.
std::string compile(const CommandLine& line) {
  const Job alone;
  const Problem problem = requested_problem(line);
  const int ranks = ranks_to_plan_for(line, problem, alone);
  const std::vector<int> archs = requested_archs(line);
  const Choices fixed = requested_choices(line);
  require_own_outputs(line, {{"the output", line.output}});
  OutputFile output(alone, line.output, 1);  // the size is not known yet

  const PlanFile file = compile_plan_file(problem, ranks, line.machine, archs, fixed);
  const std::string bytes = to_bytes(file);
  output.file().write_at(0, std::as_bytes(std::span(bytes)));
  output.commit();
  return fmt::format("wrote {} ({}, {} kernel{}): {} for {}\n", line.output, readable_bytes(std::ssize(bytes)),
                     file.kernels.size(), file.kernels.size() == 1 ? "" : "s", summary(problem), file.made_for());
}

}  // namespace

void compile_command(const CommandLine& line, const Job& job) {
  job.print(job.together([&] { return job.is_first() ? compile(line) : ""; }));
}

}  // namespace wefft::cli
