// Sums with bins that the operator picks, in an order that depends on nothing but the tiles and the bins.
//
// Each warp has all bins in shared memory, so nothing is added atomically. The blocks' bins are then added in a tree.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

/// One port's bins. Each has `kValues` values of `kWidth` real numbers. A thread's partials have its point's bin at
/// `kFirstPartial`, or -1, and then its share. The port's numbers start at `kFirstNumber` among all of the kernel's.
template <int kBins, int kValues, int kWidth, int kFirstPartial, int kFirstNumber>
struct BinnedSum {
  static WEFFT_DEVICE void add_point(Thread thread, double* warp_bins, double* partials) {
    const int lane = int(thread.index() % kWarpLanes);
    const int bin = int(partials[kFirstPartial]);
    double* share = partials + kFirstPartial + 1;
    const unsigned alike = thread.lanes_with(bin);
    // The lanes of one bin form a list. Each adds the next one's share and then skips it, so the first ends with all.
    int next = bin < 0 ? -1 : lowest_bit(alike & ~1U << lane);
    while (thread.any_in_warp(next >= 0)) {
      const int from = next < 0 ? lane : next;
      WEFFT_UNROLL
      for (int part = 0; part < kValues * kWidth; ++part) {
        const double other = thread.from_lane(share[part], from);
        if (next >= 0) share[part] += other;
      }
      next = thread.from_lane(next, from);
    }
    if (bin >= 0 && lowest_bit(alike) == lane) {
      WEFFT_UNROLL
      for (int part = 0; part < kValues * kWidth; ++part)
        warp_bins[kFirstNumber + (part / kWidth * kBins + bin) * kWidth + part % kWidth] += share[part];
    }
    thread.warp_barrier();
  }

  static WEFFT_DEVICE void forget_point(double* partials) { partials[kFirstPartial] = -1; }
};

template <class Sweep, class... Sums>
class Bins {
 public:
  static WEFFT_DEVICE void start(Thread thread, double* partials) {
    for (int number = int(thread.index()); number < kWarps * Sweep::kBinNumbers; number += Sweep::kThreads)
      thread.shared<double>()[number] = 0;
    (Sums::forget_point(partials), ...);
    thread.barrier();
  }

  /// All threads must call this, whether they have had a point or not.
  static WEFFT_DEVICE void add_points(Thread thread, double* partials) {
    double* warp_bins = thread.shared<double>() + thread.index() / kWarpLanes * Sweep::kBinNumbers;
    (Sums::add_point(thread, warp_bins, partials), ...);
    (Sums::forget_point(partials), ...);
  }

  /// Each level of the tree has a row of bins for each group of the rows below, which the last of them adds up.
  static WEFFT_DEVICE void finish(const typename Sweep::Arguments& arguments, Thread thread, unsigned row,
                                  unsigned rows, unsigned member) {
    constexpr long long kNumbers = Sweep::kBinNumbers;
    constexpr unsigned kGroup = Sweep::kBinRowsInGroup;
    double* level = arguments.bin_rows + member * arguments.bin_rows_of_member * kNumbers;
    unsigned* arrivals = arguments.bin_arrivals + member * arguments.bin_rows_of_member;
    thread.barrier();
    for_each_number(thread, [&](int number) {
      double sum = 0;
      for (int warp = 0; warp < kWarps; ++warp) sum += thread.shared<double>()[warp * kNumbers + number];
      store(level + row * kNumbers + number, sum);
    });
    while (rows > 1) {
      const unsigned first = row / kGroup * kGroup;
      const unsigned size = rows - first < kGroup ? rows - first : kGroup;
      thread.barrier();
      if (!thread.any(thread.index() == 0 && arrives_last(arrivals + first, size))) return;
      for_each_number(thread, [&](int number) {
        double sum = 0;
        WEFFT_UNROLL_BY(8)
        for (unsigned other = first; other < first + size; ++other)
          sum += load<Reuse::through>(level + other * kNumbers + number);
        store(level + (rows + row / kGroup) * kNumbers + number, sum);
      });
      level += rows * kNumbers;
      arrivals += rows;
      row /= kGroup;
      rows = (rows + kGroup - 1) / kGroup;
    }
    for_each_number(thread, [&](int number) {
      Sweep::store_total(arguments, member, Sweep::kReduced + number, load<Reuse::through>(level + number));
    });
  }

 private:
  static constexpr int kWarps = Sweep::kThreads / kWarpLanes;

  template <class Visit>
  static WEFFT_DEVICE void for_each_number(Thread thread, Visit visit) {
    for (int number = int(thread.index()); number < Sweep::kBinNumbers; number += Sweep::kThreads) visit(number);
  }
};

}  // namespace wefft::device
