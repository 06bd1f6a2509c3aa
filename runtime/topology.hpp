// Finds which processes share a node, which can map each other's memory, and which links join them.
#pragma once

#include "planner/machine_json.hpp"
#include "runtime/backend.hpp"

namespace wefft {

/// Collective, with the same result on all ranks. Mapping is tried for real, since containers, drivers and IOMMUs each
/// can forbid it. It also joins the watchdogs of the ranks that share host memory.
Machine find_machine(Team& team, Backend& backend, bool on_gpu, const MachineFile& file);

}  // namespace wefft
