#include "planner/problem/machine.hpp"

#include <array>

#include "planner/base/fail.hpp"

namespace wefft {

Gpu typical_gpu(int arch) {
  constexpr Index kKiB = 1024;
  constexpr Index kMiB = 1024 * kKiB;
  constexpr Index kGB = kGigabyte;
  // The cards are the T4, A100, A40, L40, H100, B200 and RTX 5090.
  constexpr std::array<Gpu, 7> kCards{{
      {75, 40, 1024, 16, 65536, 64 * kKiB, 64 * kKiB, 4 * kMiB, 320 * kGB, 16 * kGB, 16 * kGB},
      {80, 108, 2048, 32, 65536, 164 * kKiB, 163 * kKiB, 40 * kMiB, 2039 * kGB, 300 * kGB, 32 * kGB},
      {86, 84, 1536, 16, 65536, 100 * kKiB, 99 * kKiB, 6 * kMiB, 696 * kGB, 32 * kGB, 32 * kGB},
      {89, 142, 1536, 24, 65536, 100 * kKiB, 99 * kKiB, 96 * kMiB, 864 * kGB, 32 * kGB, 32 * kGB},
      {},
      {100, 148, 2048, 32, 65536, 228 * kKiB, 227 * kKiB, 126 * kMiB, 8000 * kGB, 900 * kGB, 64 * kGB},
      {120, 170, 1536, 24, 65536, 100 * kKiB, 99 * kKiB, 96 * kMiB, 1792 * kGB, 64 * kGB, 64 * kGB},
  }};
  if (arch < kCards.front().arch) fail<BadRequest>("sm_{} is too old; wefft needs sm_75 or later", arch);
  Gpu gpu;
  for (const Gpu& card : kCards) {
    if (card.arch <= arch) gpu = card;
  }
  gpu.arch = arch;
  return gpu;
}

int most_cluster_blocks(const Gpu& gpu) {
  if (gpu.arch < 90) return 1;
  // A cluster lies within one group of multiprocessors, and only the whole data-centre chips have groups of 16.
  constexpr int kWholeChip = 114;
  return gpu.arch < 110 && gpu.multiprocessors >= kWholeChip ? 2 * kPortableClusterBlocks : kPortableClusterBlocks;
}

std::string why_not_peers(const Machine& machine, int a, int b) {
  if (!machine.nodes.joins(a, b)) return "they are on different nodes";
  return machine.why_no_peers.empty() ? "they are in different peer groups" : machine.why_no_peers;
}

}  // namespace wefft
