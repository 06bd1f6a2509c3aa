#include "cli/request/streaming.hpp"

#include <unistd.h>

#include <algorithm>

#include "cli/inspect/schedule_printer.hpp"
#include "cli/machine/diagnosis.hpp"
#include "cli/request/request.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/short_forms.hpp"
#include "planner/problem/validate.hpp"
#include "planner/streaming/streaming_blueprint.hpp"
#include "runtime/backend/host_link.hpp"

namespace wefft::cli {
namespace {

constexpr Index kMostBytesReadWhole = Index{1} << 30;

const char* flag_for_ranks(const CommandLine& line) {
  return line.plan_file                ? "--plan"
         : line.choices_file           ? "--choices"
         : line.chunks                 ? "--chunks"
         : line.workspace_limit        ? "--workspace-limit"
         : line.machine_file           ? "--machine"
         : line.transport != "auto"    ? "--transport"
         : line.effort == Effort::tune ? "--effort tune"
         : line.dot || line.svg        ? "--dot or --svg"
                                       : nullptr;
}

}  // namespace

bool asks_to_stream(const CommandLine& line, const Job& job) {
  if (!line.memory_limit) return false;
  if (job.size() > 1) throw BadRequest("--memory-limit streams an array from one process; run it without a launcher");
  if (const char* other = flag_for_ranks(line))
    fail<BadRequest>("{} is for arrays on ranks, and --memory-limit for whole ones; leave one out", other);
  return true;
}

bool fits(const CommandLine& line, const Blueprint& blueprint) {
  const Schedule& schedule = blueprint.schedule(requested_direction(line));
  const Index source = schedule.source().most_bytes();
  const Index target = schedule.target().most_bytes();
  // cuFFT's work area can be as large as a block.
  Index per_rank = (schedule.in_place ? 0 : source) + target + schedule.workspace_bytes;
  if (std::ranges::count(blueprint.choices.engines, Engine::cufft) > 0 || line.engine == "cufft")
    per_rank += std::max(source, target);
  for (const PortArray& port : schedule.ports) per_rank += port.array.most_bytes();
  const Index ranks = blueprint.machine.ranks;
  const int gpus = static_cast<int>(std::min<Index>(gpus_to_use(line), ranks));
  for (int gpu = 0; gpu < gpus; ++gpu) {
    if (per_rank * ceil_div(ranks, gpus) > static_cast<Index>(free_bytes_on(gpu)) / 10 * 9) return false;
  }
  const Index on_host = std::max(source, target) + (gpus == 0 ? ranks * per_rank : 0);
  return on_host <= sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
}

// A scheduler may grant far less host memory than the node has, and streaming is no slower.
bool is_better_streamed(const CommandLine& line, const Blueprint& blueprint) {
  const Schedule& schedule = blueprint.schedule(requested_direction(line));
  const bool wants_ranks = blueprint.machine.ranks > 1 || flag_for_ranks(line) != nullptr || is_halo(blueprint.problem);
  return !wants_ranks && std::max(schedule.source().most_bytes(), schedule.target().most_bytes()) > kMostBytesReadWhole;
}

HostOptions streaming_options(const CommandLine& line) {
  HostOptions options{.engine = parse_name<Engine>(line.engine)};
  if (line.memory_limit) options.memory_limit = parse_bytes(*line.memory_limit);
  if (!line.ranks) return options;
  const auto ranks = parse_number<Index>(*line.ranks, "--ranks");
  validate_rank_count(ranks);
  options.ranks = static_cast<int>(ranks);
  return options;
}

Context streaming_context(const CommandLine& line, const Job& job) {
  return job.make_context(streaming_options(line).ranks.value_or(std::max(1, gpus_to_use(line))), line.device);
}

std::string describe(const HostPlan& plan, const Context& context, Direction direction) {
  return fmt::format("{}: {} round(s) on {}; it takes {} rank(s), with {} on each", summary(plan.problem()),
                     plan.rounds(direction), context.describe(), plan.ranks(),
                     readable_bytes(static_cast<Index>(plan.device_bytes())));
}

std::string streaming_plan_text(const CommandLine& line) {
  const HostOptions options = streaming_options(line);
  const StreamingMachine machine{.gpus = options.ranks.value_or(std::max(1, gpus_to_use(line))),
                                 .must_use_all = options.ranks.has_value(),
                                 .memory_limit = static_cast<Index>(options.memory_limit.value()),
                                 .gpu = line.arch ? typical_gpu(parse_arch(*line.arch, "--arch")) : gpu_to_plan_for()};
  PassLog log(requested_direction(line));
  const StreamingBlueprint blueprint = make_streaming_blueprint(requested_problem(line), machine, options.engine, {},
                                                                line.passes ? std::ref(log) : PassObserver{});
  if (line.passes) return log.text();
  if (!line.json) return wefft::describe(blueprint, requested_direction(line));
  const StreamingSchedule& schedule = blueprint.schedule(requested_direction(line));
  return fmt::format(R"({{"rounds":{},"ranks":{},"device_bytes":{},"scratch_bytes":{}}})"
                     "\n",
                     schedule.rounds.size(), schedule.gpus, blueprint.device_bytes(), schedule.scratch_bytes);
}

}  // namespace wefft::cli
