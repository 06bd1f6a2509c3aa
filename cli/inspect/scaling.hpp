// How a problem's modelled time changes with the number of GPUs.
#pragma once

#include <string>
#include <vector>

#include "planner/planner.hpp"
#include "planner/problem/machine_json.hpp"

namespace wefft {

constexpr int kMostScaledGpus = 4096;

struct ScalingRow {
  int gpus = 1;
  Extents shape;
  /// Why there is no plan, in which case the rest is unset.
  std::string obstacle = {};
  std::vector<int> grid = {};
  Transport transport = Transport::automatic;
  /// The first rank's arrays and workspace.
  Index bytes_per_gpu = 0;
  double ms = 0;
  /// The points per GPU and second, divided by those of the table's first plan.
  double efficiency = 0;
};

struct Scaling {
  int gpus_per_node = 1;
  /// Strong scaling has the same problem on every number of GPUs.
  std::vector<ScalingRow> strong;
  /// Weak scaling halves or doubles the axes, to keep the number of points on each GPU.
  std::vector<ScalingRow> weak;
};

/// Models a cluster of copies of the blueprint's first node, which `file` describes, with a GPU for each rank and an
/// automatic grid. Of `fixed`, only what suits any number of GPUs is kept: the transport, engines and chunks.
Scaling modelled_scaling(const Blueprint& blueprint, const MachineFile& file, const Choices& fixed,
                         Direction direction);

}  // namespace wefft
