// Sums over a kernel's points, in an order that depends on nothing but its tiles.
//
// Each block leaves its share in a table. Whichever finishes last adds them all, so no block waits for another.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

/// Calls `take(k, total)` on one thread for each sum. It uses `kThreads + 32 kSums` doubles of shared memory.
template <int kThreads, int kSums, class Take>
WEFFT_DEVICE void sum_over_block(Thread thread, const double* own, Take take) {
  constexpr int kAdders = kThreads < 32 ? kThreads : 32;
  double* shares = thread.shared<double>();
  double* subtotals = shares + kThreads;
  const int index = int(thread.index());
  WEFFT_UNROLL
  for (int k = 0; k < kSums; ++k) {
    thread.barrier();
    shares[index] = own[k];
    thread.barrier();
    if (index >= kAdders) continue;
    double subtotal = 0;
    for (int other = index; other < kThreads; other += kAdders) subtotal += shares[other];
    subtotals[k * kAdders + index] = subtotal;
  }
  thread.barrier();
  for (int k = index; k < kSums; k += kThreads) {
    double total = 0;
    for (int adder = 0; adder < kAdders; ++adder) total += subtotals[k * kAdders + adder];
    take(k, total);
  }
}

template <class Sweep>
WEFFT_DEVICE void add_to_totals(const typename Sweep::Arguments& arguments, Thread thread, unsigned tile,
                                unsigned member, const double* sums) {
  constexpr int kSums = Sweep::kSums;
  const auto tiles = unsigned(arguments.tiles > 0 ? arguments.tiles : 1);
  double* shares = arguments.shares + 1LL * member * tiles * kSums;
  sum_over_block<Sweep::kThreads, kSums>(thread, sums,
                                         [&](int k, double share) { store(shares + 1LL * tile * kSums + k, share); });

  thread.barrier();
  bool& is_last = *thread.shared<bool>();
  if (thread.index() == 0) is_last = arrives_last(arguments.arrivals + member, tiles);
  thread.barrier();
  if (!is_last) return;

  double own[kSums] = {};
  for (long long other = thread.index(); other < tiles; other += Sweep::kThreads) {
    WEFFT_UNROLL
    for (int k = 0; k < kSums; ++k) own[k] += load<Reuse::through>(shares + other * kSums + k);
  }
  sum_over_block<Sweep::kThreads, kSums>(thread, own,
                                         [&](int k, double total) { Sweep::store_sum(arguments, member, k, total); });
}

}  // namespace wefft::device
