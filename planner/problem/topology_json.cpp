#include "planner/problem/topology_json.hpp"

#include <nlohmann/json.hpp>

#include "planner/problem/machine_json.hpp"

namespace wefft {

std::string topology_of(const Machine& machine) {
  const nlohmann::json whole = nlohmann::json::parse(to_json(machine));
  nlohmann::json topology;
  for (const char* key : {"ranks", "ranks_per_node", "node_of_rank", "ranks_per_peer_group", "peer_group_of_rank",
                          "nccl", "gpu_aware_mpi", "peer_loads"}) {
    if (whole.contains(key)) topology[key] = whole[key];
  }
  return topology.dump();
}

}  // namespace wefft
