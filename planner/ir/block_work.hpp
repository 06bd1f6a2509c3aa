// A model of a kernel's time, from what one of its blocks does. It compares factorings, and the tiles of bricks.
#pragma once

#include "planner/problem/machine.hpp"

namespace wefft {

struct BlockWork {
  double array_bytes = 0;
  double block_bytes = 0;
  /// The blocks of a cluster, and those on one multiprocessor.
  int blocks = 1;
  int resident = 1;

  /// The bytes of neighbouring addresses across strided lines, or 0 if the block reads rows. The blocks of a cluster
  /// may each have only a part of such a run.
  double run_bytes = 0;
  double loaded_run_bytes = 0;
  double stored_run_bytes = 0;
  /// The runs that a cluster loads, the least distance between them, and whether they start inside sectors of memory.
  double runs = 1;
  double stride_bytes = 0;
  bool is_ragged = false;
  /// The `shortfall` of a warp's runs along rows from a line of L2, added over the load and the store.
  double short_rows = 0;
  /// How many of the load and the store split sectors of memory between those runs, where no cache hides that.
  double ragged_rows = 0;
  bool prefetches = false;
  /// What operators' own arrays add to the one pass.
  double passes_of_ports = 0;

  int radix_steps = 0;
  /// The `step_instructions` for each point, idle threads included; and for all of one thread's points.
  double instructions = 0;
  double thread_instructions = 0;
  /// The factors that need twiddles of their own.
  int twiddles = 0;
  bool is_even_real = false;
  bool is_odd_real = false;
  /// How often the points move between the blocks of the cluster.
  int cluster_exchanges = 0;

  bool stays_in_l2(const Gpu& gpu) const { return 4 * array_bytes < static_cast<double>(gpu.l2_bytes); }
};

/// The time in passes over the array, without the launch. docs/kernels.md says where the weights come from.
double passes_of(const BlockWork& work, const Gpu& gpu);

}  // namespace wefft
