#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/job/output_file.hpp"
#include "cli/machine/diagnosis.hpp"
#include "cli/machine/link_meter.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

std::vector<LinkReading> print_bandwidths(const Context& context, Transport transport, const Job& job) {
  const Machine& machine = detail::Access::state(context)->machine;
  LinkMeter meter = job.together([&] { return LinkMeter(context, transport); });
  const std::vector<RankPair> pairs = pairs_to_measure(machine);
  const std::string which =
      machine.ranks <= kMostRanksMeasured
          ? "all pairs"
          : fmt::format("a sample (rank 0 with up to {0} ranks of its node and {0} other nodes)", kMostRanksMeasured);
  job.print(fmt::format("\nBandwidth of {}, one at a time, with messages of {}\n", which,
                        readable_bytes(static_cast<Index>(meter.message_bytes()))));
  const std::size_t digits = std::to_string(machine.ranks - 1).size();
  std::vector<LinkReading> measured;
  for (const RankPair pair : pairs) {
    const LinkReading& reading = measured.emplace_back(job.together([&] { return meter.measure(pair); }));
    std::string name(name_of(reading.transport));
    if (reading.transport == Transport::mpi) name += machine.gpu_aware_mpi ? ", direct" : ", staged";
    job.print(fmt::format("  {:{}} -> {:{}}  {:11}  {:8.2f} GB/s  {}\n", pair.from, digits, pair.to, digits, name,
                          reading.bytes_per_second / 1e9, reading.is_right ? "ok" : "WRONG DATA"));
  }
  if (!std::ranges::all_of(measured, &LinkReading::is_right)) {
    throw Failure(1, "a link delivered wrong data; avoid it with --transport or --machine, and report this output");
  }
  return measured;
}

}  // namespace

void doctor_command(const CommandLine& line, const Job& job) {
  const int ranks = job.together([&] { return requested_ranks(line, {}, job); });
  const Transport transport = job.together([&] { return parse_name<Transport>(line.transport); });
  if (!line.output.empty()) job.on_first_process([&] { require_own_outputs(line, {{"the output", line.output}}); });
  job.print(job.on_first_process([&] { return describe_build(job.describe()); }));
  if (ranks == 1 && !line.ranks && line.output.empty()) return;

  const Context context = job.make_context(ranks, line.device, requested_context_options(line));
  job.print(job.together([&] { return describe_topology(context); }));
  const auto measured = ranks > 1 ? print_bandwidths(context, transport, job) : std::vector<LinkReading>{};
  Machine machine = detail::Access::state(context)->machine;
  if (machine.name.empty()) machine.name = context.describe();
  if (!line.output.empty())
    job.on_first_process([&] { write_output(line.output, measured_machine_file(machine, measured)); });
}

}  // namespace wefft::cli
