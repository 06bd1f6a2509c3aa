#include "cli/inspect/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "planner/model/time_model.hpp"
#include "wefft/error.hpp"

namespace wefft {
namespace {

// Counts the GPUs in the first rank's group.
int gpus_in(const Groups& groups, const MachineFile& file) {
  std::set<int> gpus;
  for (int rank : groups.members(0, file.ranks.value_or(kMostScaledGpus))) {
    gpus.insert(file.gpus ? file.gpus->leader(rank) : rank);
  }
  return count(gpus);
}

std::vector<int> gpu_counts(int per_node) {
  std::vector<int> counts;
  for (int gpus = 1; gpus < per_node; gpus *= 2) counts.push_back(gpus);
  for (int gpus = per_node; gpus <= kMostScaledGpus; gpus *= 2) counts.push_back(gpus);
  return counts;
}

// Scales the volume by the power of two that is nearest to `factor`, and keeps the shape as near to a cube as it can.
Extents grown(Extents shape, double factor) {
  for (long doublings = std::lround(std::log2(factor)); doublings != 0; doublings += doublings > 0 ? -1 : 1) {
    if (doublings > 0) {
      *std::min_element(shape.begin(), shape.end()) *= 2;
    } else {
      Index& longest = *std::max_element(shape.rbegin(), shape.rend());
      longest = ceil_div(longest, 2);
    }
  }
  return shape;
}

ScalingRow model_row(const Problem& problem, const Machine& machine, const Choices& fixed, Direction direction) {
  ScalingRow row{machine.ranks, problem.shape};
  try {
    const Blueprint blueprint = make_blueprint(problem, machine, fixed);
    const Schedule& schedule = blueprint.schedule(direction);
    row.grid = blueprint.choices.grid;
    row.transport = blueprint.choices.transport;
    row.bytes_per_gpu =
        schedule.source_bytes(0) + (schedule.in_place ? 0 : schedule.target().bytes(0)) + schedule.workspace_bytes;
    row.ms = modelled_ms(blueprint, direction);
  } catch (const BadRequest& refusal) {
    row.obstacle = refusal.what();
  } catch (const Unsupported& refusal) {
    row.obstacle = refusal.what();
  }
  return row;
}

void set_efficiencies(std::vector<ScalingRow>& rows) {
  double first_rate = 0;
  for (ScalingRow& row : rows) {
    if (row.ms == 0) continue;
    const double rate = static_cast<double>(product(row.shape)) / row.gpus / row.ms;
    if (first_rate == 0) first_rate = rate;
    row.efficiency = rate / first_rate;
  }
}

}  // namespace

Scaling modelled_scaling(const Blueprint& blueprint, const MachineFile& file, const Choices& fixed,
                         Direction direction) {
  const int own_ranks = blueprint.machine.ranks;
  Scaling scaling;
  scaling.gpus_per_node = std::min(kMostScaledGpus, gpus_in(file.nodes.value_or(Groups::of_size(own_ranks)), file));
  const Choices kept{.transport = fixed.transport, .engines = fixed.engines, .chunks = fixed.chunks};
  const bool copies = kept.transport == Transport::copy || kept.transport == Transport::peer_and_copy;

  // Boxes and lists are for one number of ranks, and a cutoff or a padded shape for one shape.
  const Problem& own = blueprint.problem;
  const bool has_lists = own.sphere && !own.sphere->wave_vectors.empty();
  if (!own.input.blocks.empty() || !own.output.blocks.empty() || has_lists) return scaling;
  const bool can_grow = !own.sphere && own.padded_shape.empty();

  Machine machine = blueprint.machine;
  machine.nodes = Groups::of_size(scaling.gpus_per_node);
  machine.gpus = Groups::of_size(1);
  const Groups peers = file.peers ? Groups::of_size(gpus_in(*file.peers, file)) : Groups{};
  for (int gpus : gpu_counts(scaling.gpus_per_node)) {
    machine.ranks = gpus;
    machine.peers = peers.within(machine.nodes, gpus);
    if (gpus > scaling.gpus_per_node && machine.shares_graph() && !copies) machine.driven_as = Ranks::gpu_processes;
    Problem problem = blueprint.problem;
    problem.decomposition = {};
    scaling.strong.push_back(model_row(problem, machine, kept, direction));
    problem.shape = grown(problem.shape, static_cast<double>(gpus) / own_ranks);
    if (can_grow) scaling.weak.push_back(model_row(problem, machine, kept, direction));
  }
  set_efficiencies(scaling.strong);
  set_efficiencies(scaling.weak);
  return scaling;
}

}  // namespace wefft
