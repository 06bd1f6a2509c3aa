// Makes the zero and Nyquist planes of a half spectrum Hermitian, in place, as cuFFT's c2r needs them. For an
// adjoint it also weighs them.
#pragma once

#include "templates/indexing.cuh"
#include "templates/numbers.cuh"

namespace wefft::device {

template <class Sweep>
struct Symmetrize {
  using Arguments = typename Sweep::Arguments;
  using Real = typename Sweep::Real;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    typename Sweep::Point point = {};
    if (!Sweep::locate(arguments, typename Sweep::Count(thread.block()) * Sweep::kThreads + thread.index(), point))
      return;
    for (int plane = 0; plane < (Sweep::kRealLength % 2 == 0 ? 2 : 1); ++plane) {
      point.at[Sweep::kRealDim] = plane * (Sweep::kRealLength / 2);
      Complex<Real>* own = Sweep::target(arguments, point);
      Complex<Real>* mirror = Sweep::target(arguments, Sweep::mirrored(point));
      if (own == mirror) {
        *own = {own->re * Sweep::kWeight, 0};
      } else if (own < mirror) {  // one thread of each pair does both
        const Complex<Real> hermitian = mean(*own, conjugate(*mirror)) * Sweep::kWeight;
        *own = hermitian;
        *mirror = conjugate(hermitian);
      }
    }
  }
};

}  // namespace wefft::device
