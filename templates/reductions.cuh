// Sums, maxima and minima over a kernel's points, in an order that depends on nothing but its tiles.
//
// Each block leaves its share in a table. Whichever finishes last combines them all, so no block waits for another.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

enum class Reduction { sum, max, min };

WEFFT_DEVICE double start_of(Reduction reduction) {
  const double infinity = same_bits<double>(0x7ffULL << 52);
  return reduction == Reduction::sum ? 0 : reduction == Reduction::max ? -infinity : infinity;
}

/// A NaN on either side gives NaN.
WEFFT_DEVICE double reduced(Reduction reduction, double a, double b) {
  if (reduction == Reduction::sum) return a + b;
  return (reduction == Reduction::max ? b > a : b < a) || b != b ? b : a;
}

/// Starts a total in memory, or continues one that the same thread or an earlier kernel has started.
WEFFT_DEVICE void reduce_into(double* total, Reduction reduction, bool continues, double share) {
  store(total, continues ? reduced(reduction, load(total), share) : share);
}

/// Calls `take(k, total)` on one thread for each reduced number. It uses `kThreads + 32 kReduced` doubles of shared
/// memory.
template <class Sweep, class Take>
WEFFT_DEVICE void reduce_over_block(Thread thread, const double* own, Take take) {
  constexpr int kThreads = Sweep::kThreads;
  constexpr int kAdders = kThreads < 32 ? kThreads : 32;
  double* shares = thread.shared<double>();
  double* subtotals = shares + kThreads;
  const int index = int(thread.index());
  WEFFT_UNROLL
  for (int k = 0; k < Sweep::kReduced; ++k) {
    thread.barrier();
    shares[index] = own[k];
    thread.barrier();
    if (index >= kAdders) continue;
    double subtotal = start_of(Sweep::reduction_of(k));
    for (int other = index; other < kThreads; other += kAdders)
      subtotal = reduced(Sweep::reduction_of(k), subtotal, shares[other]);
    subtotals[k * kAdders + index] = subtotal;
  }
  thread.barrier();
  for (int k = index; k < Sweep::kReduced; k += kThreads) {
    double total = start_of(Sweep::reduction_of(k));
    for (int adder = 0; adder < kAdders; ++adder)
      total = reduced(Sweep::reduction_of(k), total, subtotals[k * kAdders + adder]);
    take(k, total);
  }
}

/// `block` counts the `blocks` that have points of this member.
template <class Sweep>
WEFFT_DEVICE void reduce_over_kernel(const typename Sweep::Arguments& arguments, Thread thread, unsigned block,
                                     unsigned blocks, unsigned member, const double* partials) {
  constexpr int kReduced = Sweep::kReduced;
  double* shares = arguments.shares + 1LL * member * blocks * kReduced;
  reduce_over_block<Sweep>(thread, partials,
                           [&](int k, double share) { store(shares + 1LL * block * kReduced + k, share); });
  thread.barrier();
  if (!thread.any(thread.index() == 0 && arrives_last(arguments.arrivals + member, blocks))) return;

  double own[kReduced];
  WEFFT_UNROLL
  for (int k = 0; k < kReduced; ++k) own[k] = start_of(Sweep::reduction_of(k));
  for (long long other = thread.index(); other < blocks; other += Sweep::kThreads) {
    WEFFT_UNROLL
    for (int k = 0; k < kReduced; ++k)
      own[k] = reduced(Sweep::reduction_of(k), own[k], load<Reuse::through>(shares + other * kReduced + k));
  }
  reduce_over_block<Sweep>(thread, own, [&](int k, double total) { Sweep::store_total(arguments, member, k, total); });
}

}  // namespace wefft::device
