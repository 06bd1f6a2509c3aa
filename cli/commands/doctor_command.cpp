#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "build_config.hpp"
#include "cli/commands/commands.hpp"
#include "cli/job/output_file.hpp"
#include "cli/machine/diagnosis.hpp"
#include "cli/machine/link_meter.hpp"
#include "cli/machine/measured_machine.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

std::string table_of(const std::vector<Finding>& findings) {
  std::size_t width = 0;
  for (const Finding& finding : findings) width = std::max(width, finding.part.size());
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("  {:{}}  {:7}  {}\n", finding.part, width, finding.works ? "ok" : "missing", finding.detail);
  }
  return text;
}

std::string describe_build(const Job& job) {
  std::vector<Finding> findings = diagnose();
  findings.push_back({"MPI", WEFFT_HAVE_MPI == 1, job.describe()});
  return fmt::format("wefft {}\n{}", build::kVersion, table_of(findings));
}

// Nodes and peer groups are numbered in the order of their lowest ranks.
std::string describe_nodes(const Machine& machine, const std::vector<RankPlace>& places) {
  std::map<int, std::vector<int>> nodes;
  std::map<int, int> peer_groups;
  for (int rank = 0; rank < machine.ranks; ++rank) {
    nodes[machine.nodes.leader(rank)].push_back(rank);
    peer_groups.try_emplace(machine.peers.leader(rank), count(peer_groups));
  }
  std::string text;
  int number = 0;
  for (const auto& [first, ranks] : nodes) {
    text += fmt::format("  node {}: {}\n", number++, places[first].hostname);
    for (int rank : ranks) {
      // A machine file can put ranks with different hostnames on one node.
      const std::string elsewhere =
          places[rank].hostname == places[first].hostname ? "" : " of " + places[rank].hostname;
      text += fmt::format("    rank {}  peer group {}  {}{}\n", rank, peer_groups.at(machine.peers.leader(rank)),
                          places[rank].device, elsewhere);
    }
    const auto apart = std::find_if(ranks.begin(), ranks.end(),
                                    [&, own = first](int rank) { return !machine.peers.joins(own, rank); });
    if (apart == ranks.end()) continue;
    text +=
        fmt::format("    ranks {} and {} are not peers: {}\n", first, *apart, why_not_peers(machine, first, *apart));
  }
  return text;
}

std::string describe_links(const Machine& machine) {
  if (machine.shares_graph()) return {};
  if (machine.driven_as == Ranks::cpu_processes) return "  NCCL and GPU-aware MPI do not apply to ranks on the CPU\n";
  const bool has_nccl = machine.why_no_nccl.empty();
  return table_of({{"NCCL", has_nccl, has_nccl ? "every rank can use it" : machine.why_no_nccl},
                   {"GPU-aware MPI", machine.gpu_aware_mpi,
                    machine.gpu_aware_mpi ? "MPI gets pointers into the GPUs"
                                          : "MPI messages are staged through pinned host memory"}});
}

std::vector<MeasuredPair> print_bandwidths(const Context& context, Transport transport, const Job& job) {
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
  bool all_right = true;
  std::vector<MeasuredPair> measured;
  for (const RankPair pair : pairs) {
    const LinkReading reading = job.together([&] { return meter.measure(pair); });
    std::string name(name_of(reading.transport));
    if (reading.transport == Transport::mpi) name += machine.gpu_aware_mpi ? ", direct" : ", staged";
    job.print(fmt::format("  {:{}} -> {:{}}  {:11}  {:8.2f} GB/s  {}\n", pair.from, digits, pair.to, digits, name,
                          reading.bytes_per_second / 1e9, reading.is_right ? "ok" : "WRONG DATA"));
    all_right = all_right && reading.is_right;
    measured.push_back({pair, reading});
  }
  if (!all_right) {
    throw Failure(1, "a link delivered wrong data; avoid it with --transport or --machine, and report this output");
  }
  return measured;
}

void write_machine(const std::string& path, const Context& context, const std::vector<MeasuredPair>& measured) {
  Machine machine = detail::Access::state(context)->machine;
  if (machine.name.empty()) machine.name = context.describe();
  write_output(path, measured_machine_file(machine, measured));
}

}  // namespace

void doctor_command(const CommandLine& line, const Job& job) {
  const int ranks = job.together([&] { return requested_ranks(line, {}, job); });
  const Transport transport = job.together([&] { return parse_name<Transport>(line.transport); });
  if (!line.output.empty()) job.on_first_process([&] { require_own_outputs(line, {{"the output", line.output}}); });
  job.print(job.on_first_process([&] { return describe_build(job); }));
  if (ranks == 1 && !line.ranks && line.output.empty()) return;

  const Context context = job.make_context(ranks, line.device, requested_context_options(line));
  const Machine& machine = detail::Access::state(context)->machine;
  const std::vector<RankPlace> places = job.together([&] { return locate_ranks(context); });
  job.print(fmt::format("\n{}\n{}{}", context.describe(), describe_nodes(machine, places), describe_links(machine)));
  const auto measured = ranks > 1 ? print_bandwidths(context, transport, job) : std::vector<MeasuredPair>{};
  if (!line.output.empty()) job.on_first_process([&] { write_machine(line.output, context, measured); });
}

}  // namespace wefft::cli
