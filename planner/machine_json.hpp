// A machine as JSON text, which people type.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "planner/machine.hpp"

namespace wefft {

/// What a machine file says. The rest is found, or assumed.
struct MachineFile {
  std::optional<int> ranks;
  std::optional<int> arch;
  std::optional<Groups> nodes;
  std::optional<Groups> peers;
  std::optional<bool> nccl;
  std::optional<bool> gpu_aware_mpi;
};

/// Empty text says nothing. Throws `BadRequest`.
MachineFile parse_machine(std::string_view text);

/// `found` as the file describes it. The file can take peer access and NCCL away, but not grant them. Throws
/// `BadRequest` if it is for other ranks or another architecture, and `Unsupported` if it asks for what was not found.
Machine overridden(Machine found, const MachineFile& file);

std::string to_json(const Machine& machine);

/// The number in "sm_90". `what` names the text in the `BadRequest`.
int parse_arch(std::string_view text, std::string_view what);

}  // namespace wefft
