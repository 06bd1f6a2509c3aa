// Tries the links between GPUs that are not peers with real data, before a plan relies on them.
#pragma once

#include "planner/problem/machine_json.hpp"
#include "runtime/backend/backend.hpp"

namespace wefft {

/// What the caller has left for the probe to find out.
struct LinkQuestions {
  /// Whether NCCL works, for which it has to be started.
  bool nccl_works = false;
  /// Whether MPI is far faster, as where NCCL lacks the network's plug-in and falls back to TCP.
  bool mpi_is_faster = false;
  /// Whether MPI takes pointers into GPUs, as it says.
  bool mpi_takes_gpu_pointers = false;
};

/// Collective. Settles the questions that matter for `link`, which may be automatic. It takes from `machine` what
/// fails, and logs a line for each with the cause and the remedy.
void probe_links(Team& team, Backend& backend, Transport link, LinkQuestions& questions, Machine& machine);

}  // namespace wefft
