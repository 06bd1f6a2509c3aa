#include "cli/commands/commands.hpp"
#include "cli/job/counted.hpp"
#include "cli/job/output_file.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

// This machine's GPU is never the default, so that the same command writes the same bytes anywhere.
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
  const Problem problem = requested_problem(line);
  const int ranks = ranks_to_plan_for(line, problem, Job());
  const std::vector<int> archs = requested_archs(line);
  const Choices fixed = requested_choices(line);
  require_own_outputs(line, {{"the output", line.output}});
  require_writable_output(line.output);

  const PlanFile file = compile_plan_file(problem, ranks, line.machine, archs, fixed);
  const std::string bytes = to_bytes(file);
  write_output(line.output, bytes);
  return fmt::format("wrote {} ({}, {}): {} for {}\n", line.output, readable_bytes(std::ssize(bytes)),
                     counted(count(file.kernels), "kernel"), summary(problem), file.made_for());
}

}  // namespace

void compile_command(const CommandLine& line, const Job& job) {
  job.print(job.on_first_process([&] { return compile(line); }));
}

}  // namespace wefft::cli
