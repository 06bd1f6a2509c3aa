// What the models of tiles and of bricks share: how many blocks fit on a multiprocessor, and what short runs cost.
#pragma once

#include <algorithm>
#include <cmath>

#include "planner/problem/machine.hpp"

namespace wefft {

constexpr int kMostThreads = 1024;
constexpr int kMostRegisters = 255;
constexpr int kMostPointsPerThread = 128;
constexpr int kWarp = 32;
/// Runs of neighbouring addresses gain nothing from being longer than this many bytes.
constexpr double kFullRun = 256;

inline int blocks_that_fit(int threads, int registers_each, Index shared_bytes, const Gpu& gpu) {
  constexpr Index kReservedSharedBytes = 1024;
  const Index seats = round_up(threads, kWarp);
  const Index registers = round_up(std::min(registers_each, kMostRegisters), 8);
  const Index shared = shared_bytes + (gpu.arch >= 80 ? kReservedSharedBytes : 0);
  // Each of a multiprocessor's four schedulers has its own quarter of the registers.
  const Index warps = gpu.registers_per_multiprocessor / 4 / (registers * kWarp) * 4;
  return static_cast<int>(
      std::min<Index>({gpu.blocks_per_multiprocessor, gpu.threads_per_multiprocessor / seats, warps * kWarp / seats,
                       gpu.shared_bytes_per_multiprocessor / std::max<Index>(shared, 1)}));
}

/// The most registers that each thread of a lone block can have.
inline int most_registers_each(int threads, const Gpu& gpu) {
  const Index seats = round_up(threads, 4 * kWarp);
  return static_cast<int>(std::min<Index>(kMostRegisters, gpu.registers_per_multiprocessor / seats / 8 * 8));
}

/// How far `have` falls short of `want`, as a share of itself.
inline double shortfall(double have, double want) { return std::max(0.0, want / have - 1); }

/// What it costs to reach memory in runs of this many bytes, over the cost of runs of 128.
inline double shortness(double bytes, double full_run = kFullRun) {
  return std::pow(128 / std::min(bytes, full_run), 1.5);
}

}  // namespace wefft
