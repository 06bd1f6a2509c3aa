#include "runtime/transport/topology.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "runtime/team/launcher.hpp"
#include "runtime/transport/peer_probe.hpp"

namespace wefft {
namespace {

Groups groups_with_equal(Team& team, const std::string& name) {
  constexpr int kDigits = 15;
  std::map<std::int64_t, int> numbers;
  std::vector<int> labels;
  const std::string hash = digest(name);
  for (std::int64_t key : team.gather(std::stoll(hash.substr(hash.size() - kDigits), nullptr, 16))) {
    labels.push_back(numbers.try_emplace(key, count(numbers)).first->second);
  }
  return Groups::labelled(labels);
}

// Cuts each of `candidates` into groups whose ranks can share host memory. `obstacle` gets this rank's first error.
Groups find_neighbours(Team& team, const Groups& candidates, std::string& obstacle) {
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const DeviceError& error) {
      if (obstacle.empty()) obstacle = fmt::format("on rank {}, {}", team.rank(), error.what());
    }
  };
  const std::vector<int> members = candidates.members(team.rank(), team.size());
  SharedMemory own{{}, std::string(kHandleBytes, '\0')};
  if (members.size() > 1) attempt([&] { own = allocate_shared_on_host(1); });
  const std::vector<std::string> handles = team.share(members, own.handle);
  std::string reached(members.size(), 0);
  for (int index = 0; index < count(members); ++index) {
    if (members[index] == team.rank() || handles[index] == std::string(kHandleBytes, '\0')) continue;
    attempt([&] { reached[index] = map_shared_on_host(handles[index]) != nullptr ? 1 : 0; });
  }
  const std::vector<std::string> table = team.share(members, reached);
  const std::vector<int> labels = label_cliques(count(members), [&](int from, int to) { return table[from][to] != 0; });
  const auto own_index = std::find(members.begin(), members.end(), team.rank()) - members.begin();
  const std::vector<std::int64_t> leaders = team.gather(members[labels[own_index]]);
  return Groups::labelled({leaders.begin(), leaders.end()});
}

void join_watchdogs(Team& team, const Groups& nodes, const Groups& neighbours) {
  team.watchdog().share_failure(team.share_memory(neighbours, Watchdog::kSharedFailureBytes));
  if (team.size() == 1) return;
  std::string obstacle;
  team.watchdog().listen_to(NoticeTree(team, nodes, obstacle));
  if (obstacle.empty()) return;
  team.log_once(fmt::format(
      "a rank that dies or leaves will be noticed only after the time-out: {}. Allow TCP between the job's nodes",
      obstacle));
}

// Returns `found` with these peers, and with what the machine file overrides.
Machine with_peers(Team& team, Machine found, const PeerFindings& findings, const MachineFile& file) {
  found.peers = findings.peers;
  found.why_no_peers = findings.obstacle;
  found.peer_loads = !findings.are_on_pcie;
  if (findings.are_on_pcie) found.gpu.peer_bytes_per_s = found.gpu.host_bytes_per_s;
  Machine machine = overridden(found, file);
  if (!findings.obstacle.empty())
    team.log_once("messages take the place of peer stores between some ranks: " + findings.obstacle);
  return machine;
}

std::string why_no_nccl(Team& team, Backend& backend, const std::string& node) {
  const NcclReadiness own = backend.nccl_readiness();
  std::string obstacle = own.obstacle;
  const int first = groups_with_equal(team, node + own.device).leader(team.rank());
  if (obstacle.empty() && first != team.rank()) {
    obstacle =
        fmt::format("ranks {} and {} share a GPU, which NCCL refuses; call wefft::select_gpu to give each its own",
                    first, team.rank());
  }
  return team.first_text(obstacle);
}

}  // namespace

std::string note_on_idle_gpus(const Machine& machine, const Groups& nodes, int rank, int visible) {
  const int first = machine.gpus.leader(rank);
  if (first == rank) return {};
  std::set<int> used;
  for (int other : nodes.members(rank, machine.ranks)) used.insert(machine.gpus.leader(other));
  if (count(used) >= visible) return {};
  return fmt::format(
      "ranks {} and {} share a GPU, though their node has {} and the ranks use {}; call select_gpu before making the "
      "context",
      first, rank, visible, used.size());
}

Machine find_local_machine(Team& team, Backend& backend, const std::vector<int>& gpus, const MachineFile& file) {
  const bool on_gpu = gpus.front() >= 0;
  const Groups devices = Groups::labelled(gpus);
  const Machine found{.ranks = count(gpus),
                      .gpu = on_gpu || !file.arch ? backend.gpu() : typical_gpu(*file.arch),
                      .gpus = on_gpu ? devices : Groups::of_size(1)};
  const PeerCandidates candidates{found.ranks, overridden(found, file).peers, devices, file.peers.has_value()};
  return with_peers(team, found, probe_peers(team, backend, candidates), file);
}

Topology find_topology(Team& team, Backend& backend, bool on_gpu, bool has_callers_nccl, const MachineFile& file) {
  Gpu own_gpu;
  std::string gpu_id;
  team.together([&] {
    own_gpu = on_gpu || !file.arch ? backend.gpu() : typical_gpu(*file.arch);
    gpu_id = backend.gpu_id();
  });
  Machine found{team.size(), on_gpu ? Ranks::gpu_processes : Ranks::cpu_processes,
                map_limits(own_gpu, [&](auto /*limit*/, Index own) { return team.minimum(own); })};
  found.messages_use_tcp = team.size() > 1 && team.communicator().name() == "TCP";
  const std::string node = hostname() + boot_id();
  found.nodes = groups_with_equal(team, node);
  const Groups nodes = found.nodes;
  // What the file takes away is not even tried, which is a way around a driver that cannot be asked.
  const Machine allowed = overridden(found, file);

  std::string obstacle;
  const Groups neighbours = find_neighbours(team, nodes.within(allowed.nodes, team.size()), obstacle);
  join_watchdogs(team, nodes, neighbours);

  const Groups devices = groups_with_equal(team, node + gpu_id);
  PeerFindings peers;
  if (team.size() > 1) {
    peers = probe_peers(team, backend,
                        {team.size(), neighbours.within(allowed.peers, team.size()), devices, file.peers.has_value()});
  }
  if (obstacle = team.first_text(obstacle); !obstacle.empty()) peers.obstacle = obstacle;
  if (!on_gpu) return {with_peers(team, found, peers, file), {}};

  found.gpus = devices;
  if (const std::string note = team.first_text(note_on_idle_gpus(found, nodes, team.rank(), gpu_count()));
      !note.empty())
    team.log_once(note);
  found.why_no_nccl = file.nccl == false ? "" : why_no_nccl(team, backend, node);
  if (!file.gpu_aware_mpi) {
    // Within a node MPI would take the path that has just failed, and may crash in it.
    found.gpu_aware_mpi = team.all(!peers.has_broken_link && team.communicator().takes_gpu_pointers());
  }
  // The caller's own communicator is not wefft's to abort. Within one node, a comparison says nothing of the network.
  const bool spans_nodes = nodes.first_outsider(team.size()) < team.size();
  return {with_peers(team, found, peers, file),
          {.nccl_works = file.nccl != false && !has_callers_nccl,
           .mpi_is_faster = !file.nccl && !has_callers_nccl && spans_nodes,
           .mpi_takes_gpu_pointers = !file.gpu_aware_mpi}};
}

}  // namespace wefft
