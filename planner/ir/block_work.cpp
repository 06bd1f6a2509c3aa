#include "planner/ir/block_work.hpp"

#include "planner/ir/occupancy.hpp"

namespace wefft {
namespace {

// The weights are in passes of a GPU with this much of its memory's bandwidth for each multiprocessor.
constexpr double kFittedBandwidth = 25.4 * kGigabyte;

double doublings(double value, double start) { return std::log2(std::max(1.0, value / start)); }

// The time that memory needs, in passes.
double memory_passes(const BlockWork& work) {
  if (work.run_bytes == 0) return 1;
  const double run = shortness(work.run_bytes);
  // Many runs that lie far apart meet many pages.
  const double weight = 0.038 + 0.015 * doublings(work.runs, 1024) + 0.0064 * doublings(work.stride_bytes, 8192);
  const double in_cluster = 0.29 * (shortness(work.loaded_run_bytes) - run) +
                            0.062 * (shortness(work.stored_run_bytes) - run) +
                            0.081 * std::pow(doublings(work.runs, 4096), 2);
  return 1 + weight * run * (work.is_ragged ? 3.8 : 1) + (work.blocks > 1 ? in_cluster : 0);
}

// The time that a multiprocessor needs if it never waits, in passes.
double busy_passes(const BlockWork& work, const Gpu& gpu) {
  const double loads =
      (work.prefetches ? 0.107 * work.short_rows : 0.03 * work.short_rows + 0.097) + 0.25 * work.ragged_rows;
  // Rows of n/2 + 1 points do not divide evenly among a cluster's blocks.
  const double exchanges = work.cluster_exchanges * (work.is_even_real ? 0.27 : 0.15);
  const double passes =
      0.007 * work.instructions + 0.076 * work.twiddles + (work.is_even_real ? 0.066 : 0) + exchanges + loads;
  const double bandwidth = static_cast<double>(gpu.memory_bytes_per_s) / gpu.multiprocessors;
  // An odd real line is computed as a complex one, and moved in single numbers.
  return (work.is_odd_real ? 1.9 : 1) * passes * bandwidth / kFittedBandwidth;
}

// A multiprocessor waits where it has no other block to run. Large clusters also leave some without any.
double waiting_factor(const BlockWork& work, const Gpu& gpu) {
  const double half_of_registers = 2.0 * gpu.registers_per_multiprocessor;
  const double alone =
      1 + 0.63 / work.resident + 0.092 * shortfall(work.resident * work.block_bytes, half_of_registers);
  if (work.blocks == 1) return alone;
  return alone * (1 + work.blocks * (0.03 + 0.02 / work.resident) + 0.076 * shortfall(work.block_bytes, 32 << 10));
}

// What one block takes however little it has to do.
double latency_seconds(const BlockWork& work) {
  return 1e-6 * (0.15 * work.radix_steps + 0.59 * work.cluster_exchanges + 0.00078 * work.thread_instructions);
}

}  // namespace

double passes_of(const BlockWork& work, const Gpu& gpu) {
  const double busy = busy_passes(work, gpu);
  // Memory and arithmetic overlap, but not wholly.
  const double streaming = std::pow(
      std::pow(memory_passes(work) * (1 + work.passes_of_ports), 4) + std::pow(busy * waiting_factor(work, gpu), 4),
      0.25);
  const double blocks_on_each = work.array_bytes / work.block_bytes / gpu.multiprocessors;
  const double pass_seconds = 2 * work.array_bytes / static_cast<double>(gpu.memory_bytes_per_s);
  const double unevenness = std::ceil(blocks_on_each) / blocks_on_each;
  return (work.stays_in_l2(gpu) ? 0.15 + 1.8 * busy * unevenness * (0.9 + 0.1 * work.blocks) : streaming * unevenness) +
         latency_seconds(work) / pass_seconds;
}

}  // namespace wefft
