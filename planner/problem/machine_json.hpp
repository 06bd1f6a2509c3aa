// A machine as JSON text, which people type.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "planner/problem/machine.hpp"

namespace wefft {

/// What a machine file says. The rest is found, or assumed.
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
  /// In bytes a second. They replace the GPU's.
  std::optional<Index> memory_bytes_per_s;
  std::optional<Index> peer_bytes_per_s;
  std::optional<Index> host_bytes_per_s;
  /// Nothing finds these, so the defaults stand where the file is silent.
  Speeds speeds;
};

/// Empty text says nothing. Throws `BadRequest`.
MachineFile parse_machine(std::string_view text);

/// `found` as the file describes it. The file can take peer access and NCCL away, but not grant them. Throws
/// `BadRequest` if it is for other ranks or another architecture, and `Unsupported` if it asks for what was not found.
Machine overridden(Machine found, const MachineFile& file);

/// On one line, and without its speeds: only what decides which plans can run on it.
std::string to_json(const Machine& machine);

/// With its name and speeds, for people to keep and edit. Where all nodes are alike, it suits any number of ranks.
std::string to_machine_file(const Machine& machine);

/// The number in "sm_90". `what` names the text in the `BadRequest`.
int parse_arch(std::string_view text, std::string_view what);

}  // namespace wefft
