// Reading and writing machine files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "planner/problem/machine.hpp"

namespace wefft {

/// What a machine file says. What it leaves out is detected, or assumed.
struct MachineFile {
  std::optional<int> ranks;
  std::optional<int> arch;
  std::optional<Groups> nodes;
  std::optional<Groups> peers;
  std::optional<bool> nccl;
  std::optional<bool> gpu_aware_mpi;
  std::optional<bool> peer_loads;
  std::optional<Groups> gpus;
  std::string name;
  /// These bandwidths replace those of the GPU.
  std::optional<Index> memory_bytes_per_s;
  std::optional<Index> peer_bytes_per_s;
  std::optional<Index> host_bytes_per_s;
  /// Speeds are never detected, so the defaults stand where the file gives none.
  Speeds speeds;
};

/// Empty text is a file without keys. Throws `BadRequest`.
MachineFile parse_machine(std::string_view text);

/// Applies the file to the detected machine. It can take peer access and NCCL away, but not grant them. Throws
/// `BadRequest` if it is for other ranks or another architecture, and `Unsupported` if it asks for what was not found.
Machine overridden(Machine found, const MachineFile& file);

/// Writes, on one line, only what decides which plans can run on the machine. That leaves out its speeds.
std::string to_json(const Machine& machine);

/// Writes only the ranks, nodes, peers and links. Plan and tuning files are matched by it, so it must never gain a key.
std::string topology_of(const Machine& machine);

/// Writes the name and speeds too, for people to edit. If all nodes are alike, the file suits any number of ranks.
std::string to_machine_file(const Machine& machine);

/// Returns the number in "sm_90". `what` names the text in the `BadRequest`.
int parse_arch(std::string_view text, std::string_view what);

}  // namespace wefft
