// What every kernel with operators needs: the user's types, the batch, and the kernel that has nothing else.
//
// A sweep's `apply` is generated. It takes a point whose index along dimension 0 is the member of the batch.
#pragma once

#include "templates/fold.cuh"
#include "templates/indexing.cuh"
#include "templates/numbers.cuh"
#include "templates/standard_complex.cuh"
#include "templates/sums.cuh"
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

template <size_t kCount>
WEFFT_DEVICE void add_parts(double* sums, const std::array<double, kCount>& shares) {
  WEFFT_UNROLL
  for (size_t index = 0; index < kCount; ++index) sums[index] += shares[index];
}
template <size_t kCount>
WEFFT_DEVICE void add_parts(double* sums, const std::array<std::complex<double>, kCount>& shares) {
  WEFFT_UNROLL
  for (size_t index = 0; index < kCount; ++index) {
    sums[2 * index] += shares[index].real();
    sums[2 * index + 1] += shares[index].imag();
  }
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

/// Calls `work(tile, member, sums)` for the block's share. Neighbouring blocks have the same points of different
/// members, so that the arrays which those share come from L2.
template <class Sweep, class Work>
WEFFT_DEVICE void for_each_member(const typename Sweep::Arguments& arguments, Thread thread, Work work) {
  using Count = typename Sweep::Count;
  const Count members = Sweep::members(arguments);
  const Count tile = Sweep::kSumsBatch ? thread.block() : thread.block() / members;
  const Count first = Sweep::kSumsBatch ? 0 : thread.block() % members;
  for (Count member = first; member < (Sweep::kSumsBatch ? members : first + 1); ++member) {
    double sums[Sweep::kSums + 1] = {};
    if constexpr (Sweep::kSums == 0) {
      work(tile, member, sums);
    } else {
      // A rank without points has one block all the same, which writes zeros.
      if (arguments.tiles > 0) work(tile, member, sums);
      add_to_totals<Sweep>(arguments, thread, tile, member, sums);
    }
    if constexpr (Sweep::kSumsBatch && Sweep::kUsesSharedMemory) thread.barrier();
  }
}

/// Loads one field of the member of the batch that `point` names.
template <class Sweep>
WEFFT_DEVICE typename Sweep::Element load_field(const typename Sweep::Arguments& arguments,
                                                const typename Sweep::Point& point, int field) {
  return load_as<typename Sweep::Element, Sweep>(arguments, moved_to(point, 0, point.at[0] * Sweep::kInputs + field))
      .lane[0];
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
                           const Inputs<Sweep>& inputs, double* sums, Put put) {
  const auto outputs = Sweep::apply(arguments, point, array_of<Sweep::kInputs>([&](int field) {
                                      return to_user(scaled_by<Sweep>(inputs[field], Sweep::kInputScale));
                                    }),
                                    sums);
  WEFFT_UNROLL
  for (int field = 0; field < Sweep::kOutputs; ++field) {
    put(field, scaled_by<Sweep>(from_user(outputs[field]), Sweep::kOutputScale));
  }
}

/// Applies the operators to `Sweep::kRounds` points, all of which are loaded before the first is stored. `locate(round,
/// point)` says whether there is one; `get(round, point, field)` and `put(round, point, field, value)` reach its
/// fields.
template <class Sweep, class Locate, class Get, class Put>
WEFFT_DEVICE void apply_in_rounds(const typename Sweep::Arguments& arguments, double* sums, Locate locate, Get get,
                                  Put put) {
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
    if (!inside[round]) continue;
    apply_at<Sweep>(arguments, points[round], inputs[round], sums,
                    [&](int field, auto value) { put(round, points[round], field, value); });
  }
}

/// A copy kernel with pointwise operators.
template <class Sweep>
struct ApplyToPoints {
  using Arguments = typename Sweep::Arguments;
  using Count = typename Sweep::Count;
  using Point = typename Sweep::Point;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    for_each_member<Sweep>(arguments, thread, [&](Count tile, Count member, double* sums) {
      const Count first = tile * (Sweep::kThreads * Sweep::kRounds) + thread.index();
      apply_in_rounds<Sweep>(
          arguments, sums,
          [&](int round, Point& point) {
            point.at[0] = member;
            return Sweep::locate(arguments, first + round * Sweep::kThreads, point);
          },
          [&](int, const Point& point, int field) { return load_field<Sweep>(arguments, point, field); },
          [&](int, const Point& point, int field, auto value) { store_field<Sweep>(arguments, point, field, value); });
    });
  }
};

}  // namespace wefft::device
