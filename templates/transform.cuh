// A kernel that loads lines through one map, transforms them, and stores them through another.
//
// Every transform is the forward complex one. Going backward, real and imaginary parts change places on the way in
// and out. An even real line is a complex line of half the length; an odd one gets zero imaginary parts.
#pragma once

#include "templates/line_ends.cuh"
#include "templates/stockham.cuh"

namespace wefft::device {

/// With `kUntanglesEarly`, an even r2c has finished with shared memory before it stores. That frees the memory for the
/// stores, but takes more registers, and the arithmetic no longer hides them.
template <class Sweep, bool kUntanglesEarly = false>
class TransformLines {
 public:
  using Arguments = typename Sweep::Arguments;
  using Point = typename Sweep::Point;
  using Count = typename Sweep::Count;
  using Fft = typename Sweep::Fft;
  using Threads = LineThreads<Sweep>;
  using Value = typename Fft::Value;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    run_tile(arguments, thread, thread.block(), Point{});
  }

  /// `line` has the indices that `Sweep::locate` does not set.
  static WEFFT_DEVICE void run_tile(const Arguments& arguments, Thread thread, Count tile, Point line) {
    TransformLines lines(arguments, thread);
    const Fft& own = lines.fft;
    const Count first = tile * Threads::kLanes;
    bool inside = Sweep::locate(arguments, first + own.threads.template lane<false>(), line);
    lines.load_inputs(inside, line);
    if constexpr (Sweep::kPrefetch > 0) {
      const Count ahead = first + Sweep::kPrefetch * Threads::kLanes + own.threads.template lane<false>();
      if (Point later = line; Sweep::locate(arguments, ahead, later)) lines.prefetch_inputs(later);
    }
    if constexpr (Sweep::kHasRaggedGaps) {
      const auto along_row = line.at[Sweep::kRowDim];
      if (inside && (along_row == 0 || along_row + Sweep::kWidth == Sweep::row_points(arguments))) {
        own.for_each_output([&](int, Place n) { prefetch(Sweep::target(arguments, Ends(arguments, line).at(n))); });
      }
    }
    lines.transform();
    if constexpr (Threads::kTurns) inside = Sweep::locate(arguments, first + own.threads.template lane<true>(), line);
    if (inside) lines.store_outputs(line);
  }

  WEFFT_DEVICE TransformLines(const Arguments& arguments, Thread thread, int shared_start = 0)
      : fft(arguments, thread, shared_start), arguments_(arguments) {}

  WEFFT_DEVICE void load_inputs(bool inside, const Point& line) {
    if constexpr (Sweep::kFilters) fft.set_butterfly(line.at[Sweep::kDim]);
    if (inside) {
      const Ends ends(arguments_, line);
      fft.for_each_input([&](int slot, Place n) {
        fft.points[slot] = input(ends, n);
        if constexpr (kSharesInputs) {
          if (n.is(0)) end_point_ = ends.input({kLength, kLength, kLength});
        }
      });
    } else {
      fft.for_each_input([&](int slot, Place) { fft.points[slot] = {}; });
    }
  }

  /// Has L2 fetch a line that a later block loads, so that memory is busy while this one computes.
  WEFFT_DEVICE void prefetch_inputs(const Point& line) const {
    const Ends ends(arguments_, line);
    fft.for_each_input([&](int, Place n) {
      if (kOddReal && !kForward && !n.is_below(kLength / 2 + 1)) return;
      prefetch(Sweep::source(arguments_, ends.at(kHalved && kForward ? n.doubled() : n)));
    });
  }

  /// All threads of the block must call this, since it has barriers.
  WEFFT_DEVICE void transform() {
    if constexpr (kSharesInputs) tangle_shared_inputs();
    fft.transform();
    if constexpr ((kHalved && kForward) || Out::kReadsOthers) share_outputs();
    if constexpr (kHalved && kForward && kUntanglesEarly) {
      fft.for_each_output([&](int slot, Place n) {
        if (n.is(0)) end_point_ = fft.points[slot];
        fft.points[slot] = untangled(n, fft.points[slot]);
      });
    }
  }

  WEFFT_DEVICE void store_outputs(const Point& line) const {
    const Ends ends(arguments_, line);
    fft.for_each_output([&](int slot, Place n) { output(ends, n, fft.points[slot]); });
  }

  /// Going backward, this swaps the real and imaginary parts, which turns the forward FFT into the backward one.
  static WEFFT_DEVICE Value directed(const Value& value) { return kForward ? value : swapped(value); }

  Fft fft;

 private:
  using Ends = typename Sweep::Ends;
  using In = typename Sweep::In;
  using Out = typename Sweep::Out;
  using Place = Along<int>;
  using Real = typename Sweep::Real;
  static constexpr int kLength = Sweep::kLength;
  static constexpr bool kForward = Sweep::kForward;
  static constexpr bool kHalved = Sweep::kRealLength == 2 * kLength;
  static constexpr bool kOddReal = Sweep::kRealLength == kLength;
  // A thread of an even r2c can finish either its own point or its mirror image. Ranks split the n/2 + 1 points with
  // the odd one first, so that it is the mirror images that line up with their rows.
  static constexpr bool kMirrors = Sweep::kStoresMirrors;

  // An even c2r can get each mode's mirror image from the thread that has loaded it, in place of loading it again.
  static constexpr bool kSharesInputs = Sweep::kSharesInputs;

  static WEFFT_DEVICE Value real_parts(const Value& re, const Value& im) {
    return combine(re, im, [](auto a, auto b) { return Complex<Real>{a.re, b.re}; });
  }
  WEFFT_DEVICE Value& shared_output(int index) const { return fft.threads.template shared<true>(index); }

  /// Returns exp(-2 pi i n / kRealLength).
  WEFFT_DEVICE Complex<Real> real_twiddle(Place n) const {
    return load_constant(arguments_.twiddles + Sweep::kStepTwiddles + n.index);
  }

  template <class End>
  static WEFFT_DEVICE bool has_pair(Place n) {
    return End::kHead == End::kPoints || n.is_below(End::kHead / 2);
  }

  WEFFT_DEVICE Value input(const Ends& ends, Place n) const {
    if constexpr (kHalved && kForward && Sweep::kRealPairs) {
      if (!has_pair<In>(n)) return {};
      using Pair = Complex<typename Sweep::Source>;
      const Pair pair =
          load<Sweep::kLoadReuse>(reinterpret_cast<const Pair*>(Sweep::source(arguments_, ends.at(n.doubled()))));
      return scaled<Sweep::kLoadScale>(Value{converted_parts<Real>(pair)});
    } else if constexpr (kHalved && kForward) {
      return real_parts(ends.input(n.doubled()), ends.input(n.doubled().plus(1)));
    } else if constexpr (kSharesInputs) {
      return ends.input(n);
    } else if constexpr (kHalved) {
      return tangled(n, ends.input(n), ends.input(n.taken_from(kLength)));
    } else if constexpr (kOddReal && !kForward) {
      const bool stored = n.is_below(kLength / 2 + 1);
      const Value value = ends.input(stored ? n : n.taken_from(kLength));
      return combine(value, value, [&](auto a, auto) {
        return Complex<Real>{n.is(0) ? 0 : stored ? a.im : -a.im, a.re};
      });
    } else {
      return directed(ends.input(n));
    }
  }

  /// The point `n` that an even c2r transforms, from its mode `n` and the mirror image of that.
  WEFFT_DEVICE Value tangled(Place n, const Value& mode, const Value& mirror_image) const {
    const Complex<Real> twiddle = conjugate(real_twiddle(n));
    return swapped(combine(mode, mirror_image, [&](auto own, auto mirror) {
      if (n.is(0)) own.im = mirror.im = 0;  // NumPy ignores these
      return own + conjugate(mirror) - times_minus_i((own - conjugate(mirror)) * twiddle);
    }));
  }

  WEFFT_DEVICE void tangle_shared_inputs() {
    const auto shared = [&](int index) -> Value& { return fft.threads.template shared<false>(index); };
    fft.for_each_input([&](int slot, Place n) { shared(n.index) = n.is(0) ? end_point_ : fft.points[slot]; });
    fft.threads.barrier();
    fft.for_each_input([&](int slot, Place n) {
      fft.points[slot] = tangled(n, fft.points[slot], shared(n.is(0) ? 0 : kLength - n.index));
    });
    fft.threads.barrier();
  }

  /// Puts the outputs into shared memory, for those that need another thread's, as an even r2c needs mirror images.
  WEFFT_DEVICE void share_outputs() {
    if constexpr (Sweep::kRadixSteps > 1) fft.threads.barrier();
    fft.for_each_output([&](int slot, Place n) { shared_output(n.index) = fft.points[slot]; });
    fft.threads.barrier();
  }

  /// The mode of an even r2c that its point `n` gives.
  WEFFT_DEVICE Value untangled(Place n, const Value& value) const {
    const Complex<Real> twiddle = real_twiddle(n);
    return combine(value, shared_output(n.is(0) ? 0 : kLength - n.index), [&](auto own, auto mirror) {
      const Complex<Real> even = mean(own, conjugate(mirror));
      const Complex<Real> odd = times_minus_i(mean(own, -conjugate(mirror)) * twiddle);
      return kMirrors ? conjugate(even - odd) : even + odd;
    });
  }

  /// The first point gives the modes at both ends.
  WEFFT_DEVICE void output_modes(const Ends& ends, Place n, const Value& value) const {
    ends.output_half(kMirrors ? n.taken_from(kLength) : n, kUntanglesEarly ? value : untangled(n, value));
    if (!n.is(0)) return;
    constexpr int kOther = kMirrors ? 0 : kLength;
    const Value& first = kUntanglesEarly ? end_point_ : value;
    ends.output_half({kOther, kOther, kOther}, combine(first, first, [](auto a, auto) {
                       return Complex<Real>{kMirrors ? a.re + a.im : a.re - a.im, 0};
                     }));
  }

  WEFFT_DEVICE void output(const Ends& ends, Place n, const Value& value) const {
    const auto shared = [&](int index) {
      if constexpr (kHalved) return index % 2 == 0 ? swapped(shared_output(index / 2)) : shared_output(index / 2);
      return directed(shared_output(index));
    };
    if constexpr (kHalved && kForward) {
      output_modes(ends, n, value);
    } else if constexpr (kHalved && Sweep::kRealPairs) {
      if (!has_pair<Out>(n)) return;
      const Value pair = Out::kReadsOthers ? real_parts(Ends::unshuffled(n.index, false, shared),
                                                        Ends::unshuffled(n.index, true, shared))
                                           : swapped(value);
      using Target = typename Sweep::Target;
      store<Sweep::kStoreReuse>(reinterpret_cast<Complex<Target>*>(Sweep::target(arguments_, ends.at(n.doubled()))),
                                converted_parts<Target>(scaled<Sweep::kStoreScale>(pair.lane[0])));
    } else if constexpr (kHalved) {
      // An end that reads all its points from shared memory can take any two, and distant ones coalesce.
      ends.output(Out::kReadsOthers ? n : n.doubled(), swapped(value), shared);
      ends.output(Out::kReadsOthers ? n.plus(kLength) : n.doubled().plus(1), value, shared);
    } else if constexpr (kOddReal && kForward) {
      if (n.is_below(kLength / 2 + 1)) ends.output_half(n, value);
    } else {
      ends.output(n, directed(value), shared);
    }
  }

  const Arguments& arguments_;
  /// Point 0 of an even real line stands for the modes at both ends, so its thread has one more to keep.
  Value end_point_ = {};
};

}  // namespace wefft::device
