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
  /// Points per GPU and second, over those of the table's first plan.
  double efficiency = 0;
};

struct Scaling {
  int gpus_per_node = 1;
  /// The same problem on every count.
  std::vector<ScalingRow> strong;
  /// Its axes halved or doubled, to keep the points on each GPU.
  std::vector<ScalingRow> weak;
};

/// On copies of the first node of the blueprint's machine, which `file` describes, with a GPU for each rank and an
/// automatic grid. Of `fixed`, only what suits any count is kept: the transport, engines and chunks.
Scaling modelled_scaling(const Blueprint& blueprint, const MachineFile& file, const Choices& fixed,
                         Direction direction);

}  // namespace wefft
