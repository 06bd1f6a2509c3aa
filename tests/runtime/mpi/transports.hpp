// Machines and problems that call for each transport, and what a plan really does with them.
#pragma once

#include <string>

#include "planner/ir/program.hpp"
#include "wefft/wefft.hpp"

namespace wefft::test {

/// Machine files: nodes of two ranks, and nodes of unlike sizes whose ranks are not neighbours. Two ranks get a node
/// each, so they have no peers.
std::string even_nodes(int ranks);
std::string uneven_nodes(int ranks);
/// The same machine, with an MPI that takes only host memory.
std::string with_staging(const std::string& machine);

/// All ranks trade in its one exchange, so on several nodes that has both peer stores and messages.
Problem uneven_slabs(int ranks);

PlanOptions in_chunks(Transport transport, int chunks);

/// This process's.
const Program& program_of(const Plan& plan, Direction direction);

/// What the steps of any rank do, in either direction.
struct Traffic {
  bool stores_to_peers = false;
  bool loads_from_peers = false;
  bool sends_by_nccl = false;
  bool sends_by_mpi = false;
  bool has_chunks = false;
};

/// These are collective over all processes.
Traffic traffic_of(const Plan& plan);
/// The plan's choices name the transport, and its steps use each part of that and no other.
void expect_transport(const Plan& plan, Transport transport);

}  // namespace wefft::test
