// Finds which processes share a node, which can map each other's memory, and which links join them.
#pragma once

#include "planner/problem/machine_json.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/transport/link_probe.hpp"

namespace wefft {

/// For the ranks of one process, where `gpus` has each one's GPU, or -1 on the CPU.
Machine find_local_machine(Team& team, Backend& backend, const std::vector<int>& gpus, const MachineFile& file);

struct Topology {
  Machine machine;
  /// For `probe_links`, which need not run while peer stores do all the work.
  LinkQuestions untried_links;
};

/// For one rank in each process. Collective, with the same result on all ranks. It also joins their watchdogs.
Topology find_topology(Team& team, Backend& backend, bool on_gpu, bool has_callers_nccl, const MachineFile& file);

/// A line for the log if `rank` shares its GPU while others of the `visible` ones stand idle; else nothing.
std::string note_on_idle_gpus(const Machine& machine, const Groups& hosts, int rank, int visible);

}  // namespace wefft
