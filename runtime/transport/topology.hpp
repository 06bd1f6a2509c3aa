// Finds which processes share a node, which can map each other's memory, and which links join them.
#pragma once

#include "planner/problem/machine_json.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/transport/link_probe.hpp"

namespace wefft {

/// Describes the ranks of one process, where `gpus` has each one's GPU, or -1 on the CPU.
Machine find_local_machine(Team& team, Backend& backend, const std::vector<int>& gpus, const MachineFile& file);

struct Topology {
  Machine machine;
  /// These are left to `probe_links`, which need not run while peer stores do all the work.
  LinkQuestions untried_links;
};

/// Describes a job with one rank in each process, and joins their watchdogs. Collective, with one result on all.
Topology find_topology(Team& team, Backend& backend, bool on_gpu, bool has_callers_nccl, const MachineFile& file);

/// Returns a line for the log if `rank` shares its GPU while others of the `visible` ones stand idle, or else nothing.
std::string note_on_idle_gpus(const Machine& machine, const Groups& nodes, int rank, int visible);

}  // namespace wefft
