// A kernel that loads lines through one map, transforms them, and stores them through another.
//
// Every transform is the forward complex one. Going backward, real and imaginary parts change places on the way in
// and out. An even real line is a complex line of half the length; an odd one gets zero imaginary parts.
#pragma once

#include "templates/indexing.cuh"
#include "templates/stockham.cuh"

namespace wefft::device {

template <class Sweep>
class TransformLines {
 public:
  using Arguments = typename Sweep::Arguments;
  using Point = typename Sweep::Point;
  using Count = typename Sweep::Count;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    run_tile(arguments, thread, thread.block(), Point{});
  }

  /// `origin` has the indices that `Sweep::locate` does not set.
  static WEFFT_DEVICE void run_tile(const Arguments& arguments, Thread thread, Count tile, const Point& origin) {
    TransformLines lines(arguments, thread, origin);
    const bool inside = Sweep::locate(arguments, tile * Fft::kLanes + lines.fft_.lane(), lines.line_);
    if (inside) {
      lines.fft_.for_each_input([&](Held n) { lines.fft_.points[n.slot] = lines.input(n); });
    } else {
      lines.fft_.for_each_input([&](Held n) { lines.fft_.points[n.slot] = {}; });
    }
    lines.fft_.transform(arguments.twiddles);
    if constexpr (kHalved && kForward) lines.share_outputs(thread);
    if (inside) lines.fft_.for_each_output([&](Held n) { lines.output(n, lines.fft_.points[n.slot]); });
  }

 private:
  using Fft = Stockham<Sweep>;
  using Real = typename Sweep::Real;
  using Value = typename Fft::Value;
  static constexpr int kLength = Sweep::kLength;
  static constexpr bool kForward = Sweep::kForward;
  static constexpr bool kHalved = Sweep::kRealLength == 2 * kLength;
  static constexpr bool kOddReal = Sweep::kRealLength == kLength;

  WEFFT_DEVICE TransformLines(const Arguments& arguments, Thread thread, const Point& origin)
      : arguments_(arguments), fft_(thread), line_(origin) {}

  WEFFT_DEVICE Point at(int index, int first, int last) const {
    Point point = line_;
    point.at[Sweep::kDim] = index;
    point.first = first;
    point.last = last;
    return point;
  }
  WEFFT_DEVICE Point at(Held n) const { return at(n.index, n.first, n.last); }
  WEFFT_DEVICE Point mirror_of(Held n) const { return at(kLength - n.index, kLength - n.last, kLength - n.first); }
  WEFFT_DEVICE Point real_of(Held n, int part) const {
    return at(2 * n.index + part, 2 * n.first + part, 2 * n.last + part);
  }
  static WEFFT_DEVICE bool is_zero(Held n) { return n.first == 0 && n.index == 0; }

  WEFFT_DEVICE Value read(const Point& point) const { return load_as<Complex<Real>, Sweep>(arguments_, point); }
  WEFFT_DEVICE void write(const Point& point, const Value& value) const {
    store_scaled<Sweep>(arguments_, point, value);
  }

  /// Applies `function` to each lane.
  template <class Function>
  static WEFFT_DEVICE Value combine(const Value& a, const Value& b, Function function) {
    Value result;
    WEFFT_UNROLL
    for (int lane = 0; lane < Sweep::kWidth; ++lane) result.lane[lane] = function(a.lane[lane], b.lane[lane]);
    return result;
  }
  static WEFFT_DEVICE Value real_parts(const Value& re, const Value& im) {
    return combine(re, im, [](auto a, auto b) { return Complex<Real>{a.re, b.re}; });
  }
  static WEFFT_DEVICE Value swapped(const Value& value) {
    return combine(value, value, [](auto a, auto) { return Complex<Real>{a.im, a.re}; });
  }
  static WEFFT_DEVICE Value directed(const Value& value) { return kForward ? value : swapped(value); }

  /// exp(-2 pi i n / kRealLength).
  WEFFT_DEVICE Complex<Real> real_twiddle(Held n) const {
    return load_constant(arguments_.twiddles + Sweep::kStageTwiddles + n.index);
  }

  WEFFT_DEVICE Value input(Held n) const {
    if constexpr (kHalved && kForward && Sweep::kRealPairs) {
      return load<Sweep::kLoadReuse>(reinterpret_cast<const Value*>(Sweep::source(arguments_, real_of(n, 0))));
    } else if constexpr (kHalved && kForward) {
      return real_parts(read(real_of(n, 0)), read(real_of(n, 1)));
    } else if constexpr (kHalved) {
      const Complex<Real> twiddle = conjugate(real_twiddle(n));
      return swapped(combine(read(at(n)), read(mirror_of(n)), [&](auto own, auto mirror) {
        if (is_zero(n)) own.im = mirror.im = 0;  // NumPy ignores these
        return own + conjugate(mirror) - times_minus_i((own - conjugate(mirror)) * twiddle);
      }));
    } else if constexpr (kOddReal && !kForward) {
      const bool stored = n.last <= kLength / 2 || (n.first <= kLength / 2 && n.index <= kLength / 2);
      const Value value = read(stored ? at(n) : mirror_of(n));
      return combine(value, value, [&](auto a, auto) {
        return Complex<Real>{is_zero(n) ? 0 : stored ? a.im : -a.im, a.re};
      });
    } else {
      return directed(read(at(n)));
    }
  }

  /// Each point of an even r2c needs its mirror image, which another thread holds.
  WEFFT_DEVICE void share_outputs(Thread thread) {
    if constexpr (Sweep::kStages > 1) thread.barrier();
    fft_.for_each_output([&](Held n) { fft_.shared(n.index) = fft_.points[n.slot]; });
    thread.barrier();
  }

  WEFFT_DEVICE void output(Held n, const Value& value) const {
    if constexpr (kHalved && kForward) {
      // A thread can finish either its own point or its mirror image. Ranks split the n/2 + 1 points with the odd one
      // first, so that it is the mirror images that line up with their rows.
      constexpr bool kMirrors = Sweep::kStoresMirrors;
      const Complex<Real> twiddle = real_twiddle(n);
      const Value result = combine(value, fft_.shared(is_zero(n) ? 0 : kLength - n.index), [&](auto own, auto mirror) {
        const Complex<Real> even = own + conjugate(mirror);
        const Complex<Real> odd = times_minus_i((own - conjugate(mirror)) * twiddle);
        return (kMirrors ? conjugate(even - odd) : even + odd) * Real(0.5);
      });
      write(kMirrors ? mirror_of(n) : at(n), result);
      if (is_zero(n)) {
        constexpr int kOther = kMirrors ? 0 : kLength;
        write(at(kOther, kOther, kOther), combine(value, value, [](auto a, auto) {
                return Complex<Real>{kMirrors ? a.re + a.im : a.re - a.im, 0};
              }));
      }
    } else if constexpr (kHalved && Sweep::kRealPairs) {
      store<Sweep::kStoreReuse>(reinterpret_cast<Complex<Real>*>(Sweep::target(arguments_, real_of(n, 0))),
                                scaled<Sweep>(swapped(value).lane[0]));
    } else if constexpr (kHalved) {
      write(real_of(n, 0), swapped(value));
      write(real_of(n, 1), value);
    } else if constexpr (kOddReal && kForward) {
      if (n.first <= kLength / 2 && n.index <= kLength / 2) write(at(n), value);
    } else {
      write(at(n), directed(value));
    }
  }

  const Arguments& arguments_;
  Fft fft_;
  Point line_;
};

}  // namespace wefft::device
