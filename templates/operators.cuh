// What every kernel with operators needs: the user's types, the batch, and the kernel that has nothing else.
//
// A sweep's `apply` is generated. It takes a point whose index along dimension 0 is the member of the batch.
#pragma once

#include "templates/fold.cuh"
#include "templates/indexing.cuh"
#include "templates/numbers.cuh"
#include "templates/reductions.cuh"
#include "templates/standard_complex.cuh"
// This must come after the standard library.
#include "include/wefft/operator_arguments.hpp"

namespace wefft::device {

template <class Real>
WEFFT_DEVICE Real to_user(Real value) {
  return value;
}
template <class Real>
WEFFT_DEVICE std::complex<Real> to_user(Complex<Real> value) {
  return {value.re, value.im};
}
template <class Real>
WEFFT_DEVICE Real from_user(Real value) {
  return value;
}
template <class Real>
WEFFT_DEVICE Complex<Real> from_user(std::complex<Real> value) {
  return {value.real(), value.imag()};
}

template <int kCount, class Make>
WEFFT_DEVICE auto array_of(Make make) {
  std::array<decltype(make(0)), kCount> items{};
  WEFFT_UNROLL
  for (int index = 0; index < kCount; ++index) items[index] = make(index);
  return items;
}

/// A port's argument is an array only if it has several values.
template <class T, size_t kCount>
WEFFT_DEVICE auto& unwrapped(std::array<T, kCount>& items) {
  if constexpr (kCount == 1) {
    return items[0];
  } else {
    return items;
  }
}

/// An operator's outputs start as copies of its inputs, and as zeros beyond those.
template <int kCount, class T, size_t kInputs>
WEFFT_DEVICE std::array<T, kCount> passed_on(const std::array<T, kInputs>& in) {
  return array_of<kCount>([&](int field) { return field < int(kInputs) ? in[field] : T{}; });
}

template <class Point, class Index>
WEFFT_DEVICE Point moved_to(Point point, int dim, Index index) {
  point.at[dim] = index;
  return point;
}

/// These bring what an operator has given to a reduction into the thread's `partials`, and return the end of those.
WEFFT_DEVICE double* merge_into(double* partials, double share) {
  *partials += share;
  return partials + 1;
}
WEFFT_DEVICE double* merge_into(double* partials, std::complex<double> share) {
  return merge_into(merge_into(partials, share.real()), share.imag());
}
WEFFT_DEVICE double* merge_into(double* partials, op::Max share) {
  *partials = reduced(Reduction::max, *partials, share.value());
  return partials + 1;
}
WEFFT_DEVICE double* merge_into(double* partials, op::Min share) {
  *partials = reduced(Reduction::min, *partials, share.value());
  return partials + 1;
}
template <class T, size_t kCount>
WEFFT_DEVICE double* merge_into(double* partials, const std::array<T, kCount>& shares) {
  WEFFT_UNROLL
  for (size_t index = 0; index < kCount; ++index) partials = merge_into(partials, shares[index]);
  return partials;
}

/// Leaves a point's bin and share for `Bins::add_points`.
template <int kBins, class T>
WEFFT_DEVICE void hand_to_bins(double* partials, const op::Bin<T>& bin) {
  partials[0] = bin.index >= 0 && bin.index < kBins ? int(bin.index) : -1;
  WEFFT_UNROLL
  for (size_t part = 1; part <= sizeof(T) / sizeof(double); ++part) partials[part] = 0;
  merge_into(partials + 1, bin.share);
}

/// One thread has a point for the whole batch, so its sum needs no atomics.
template <class T, class Share>
WEFFT_DEVICE void add_member(T* sum, bool is_first, Share share) {
  store(sum, is_first ? from_user(share) : load(sum) + from_user(share));
}

/// The wave vector of one of a sphere's modes.
struct alignas(16) WaveVector {
  int along[3];
};

/// Calls `work(tile, member, partials)` for the share of the block's cluster. Neighbouring clusters have the same
/// points of different members, so that the arrays which those share come from L2.
template <class Sweep, class Work>
WEFFT_DEVICE void for_each_member(const typename Sweep::Arguments& arguments, Thread thread, Work work) {
  using Count = typename Sweep::Count;
  const Count members = Sweep::members(arguments);
  const Count cluster = thread.block() / Sweep::kBlocks;
  const Count tile = Sweep::kSumsBatch ? cluster : cluster / members;
  const Count first = Sweep::kSumsBatch ? 0 : cluster % members;
  for (Count member = first; member < (Sweep::kSumsBatch ? members : first + 1); ++member) {
    double partials[Sweep::kPartials + 1] = {};
    if constexpr (Sweep::kPartials == 0) {
      work(tile, member, partials);
    } else {
      WEFFT_UNROLL
      for (int k = 0; k < Sweep::kReduced; ++k) partials[k] = start_of(Sweep::reduction_of(k));
      if constexpr (Sweep::kBinNumbers > 0) Sweep::AllBins::start(thread, partials);
      // A rank without points has one tile all the same, which writes the totals of nothing.
      if (arguments.tiles > 0) work(tile, member, partials);
      const unsigned block = unsigned(tile) * Sweep::kBlocks + thread.block() % Sweep::kBlocks;
      const unsigned blocks = unsigned(arguments.tiles > 0 ? arguments.tiles : 1) * Sweep::kBlocks;
      if constexpr (Sweep::kBinNumbers > 0) Sweep::AllBins::finish(arguments, thread, block, blocks, member);
      if constexpr (Sweep::kReduced > 0) reduce_over_kernel<Sweep>(arguments, thread, block, blocks, member, partials);
    }
    if constexpr (Sweep::kSumsBatch && Sweep::kUsesSharedMemory) thread.barrier();
  }
}

/// Loads one field of the member of the batch that `point` names.
template <class Sweep>
WEFFT_DEVICE typename Sweep::Element load_field(const typename Sweep::Arguments& arguments,
                                                const typename Sweep::Point& point, int field) {
  if constexpr (Sweep::kInputs > 0) {
    return load_as<typename Sweep::Element, Sweep>(arguments, moved_to(point, 0, point.at[0] * Sweep::kInputs + field))
        .lane[0];
  }
  return {};
}

template <class Sweep>
WEFFT_DEVICE void store_field(const typename Sweep::Arguments& arguments, const typename Sweep::Point& point, int field,
                              typename Sweep::Element value) {
  if constexpr (Sweep::kOutputs > 0) {
    store_scaled<Sweep>(arguments, moved_to(point, 0, point.at[0] * Sweep::kOutputs + field),
                        Vector<typename Sweep::Element, 1>{value});
  }
}

template <class Sweep, class T>
WEFFT_DEVICE T scaled_by(T value, double factor) {
  return factor == 1 ? value : value * typename Sweep::Real(factor);
}

template <class Sweep>
using Inputs = std::array<typename Sweep::Element, Sweep::kInputs>;

/// Applies the operators, and calls `put(field, value)` for each output.
template <class Sweep, class Put>
WEFFT_DEVICE void apply_at(const typename Sweep::Arguments& arguments, const typename Sweep::Point& point,
                           const Inputs<Sweep>& inputs, double* partials, Put put) {
  const auto outputs = Sweep::apply(arguments, point, array_of<Sweep::kInputs>([&](int field) {
                                      return to_user(scaled_by<Sweep>(inputs[field], Sweep::kInputScale));
                                    }),
                                    partials);
  WEFFT_UNROLL
  for (int field = 0; field < Sweep::kOutputs; ++field) {
    put(field, scaled_by<Sweep>(from_user(outputs[field]), Sweep::kOutputScale));
  }
}

/// Applies the operators to `Sweep::kRounds` points, all of which are loaded before the first is stored. `locate(round,
/// point)` says whether there is one; `get(round, point, field)` and `put(round, point, field, value)` reach its
/// fields.
template <class Sweep, class Locate, class Get, class Put>
WEFFT_DEVICE void apply_in_rounds(const typename Sweep::Arguments& arguments, [[maybe_unused]] Thread thread,
                                  double* partials, Locate locate, Get get, Put put) {
  typename Sweep::Point points[Sweep::kRounds] = {};
  bool inside[Sweep::kRounds];
  Inputs<Sweep> inputs[Sweep::kRounds];
  WEFFT_UNROLL
  for (int round = 0; round < Sweep::kRounds; ++round) {
    inside[round] = locate(round, points[round]);
    if (inside[round])
      inputs[round] = array_of<Sweep::kInputs>([&](int field) { return get(round, points[round], field); });
  }
  WEFFT_UNROLL
  for (int round = 0; round < Sweep::kRounds; ++round) {
    if (inside[round]) {
      apply_at<Sweep>(arguments, points[round], inputs[round], partials,
                      [&](int field, auto value) { put(round, points[round], field, value); });
    }
    if constexpr (Sweep::kBinNumbers > 0) Sweep::AllBins::add_points(thread, partials);
  }
}

/// A copy kernel with pointwise operators.
template <class Sweep>
struct ApplyToPoints {
  using Arguments = typename Sweep::Arguments;
  using Count = typename Sweep::Count;
  using Point = typename Sweep::Point;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    for_each_member<Sweep>(arguments, thread, [&](Count tile, Count member, double* partials) {
      WEFFT_UNROLL_BY(1)
      for (int turn = 0; turn < Sweep::kTurns; ++turn) {
        const Count first = (tile * Sweep::kTurns + turn) * (Sweep::kThreads * Sweep::kRounds) + thread.index();
        apply_in_rounds<Sweep>(
            arguments, thread, partials,
            [&](int round, Point& point) {
              point.at[0] = member;
              return Sweep::locate(arguments, first + round * Sweep::kThreads, point);
            },
            [&](int, const Point& point, int field) { return load_field<Sweep>(arguments, point, field); },
            [&](int, const Point& point, int field, auto value) {
              store_field<Sweep>(arguments, point, field, value);
            });
      }
    });
  }
};

}  // namespace wefft::device
