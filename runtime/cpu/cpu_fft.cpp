#include "runtime/cpu/cpu_fft.hpp"

#include <bit>
#include <complex>
#include <kissfft/kissfft.hh>
#include <limits>
#include <numbers>

namespace wefft {
namespace {

// kissfft sums each prime factor directly, so a length with a large one becomes a convolution (Bluestein).
template <class Wide>
class LineFft {
 public:
  using Complex = std::complex<Wide>;

  LineFft(Index length, bool inverse)
      : length_(length),
        padded_(has_large_factor(length) ? std::bit_ceil(2 * static_cast<std::size_t>(length)) : 0),
        engine_(padded_ == 0 ? length : padded_, padded_ == 0 && inverse) {
    if (padded_ == 0) return;
    std::vector<Complex> filter(padded_);
    for (Index n = 0; n < length; ++n) {
      const auto half_turns = static_cast<Wide>(static_cast<__uint128_t>(n) * n % (2 * length));
      chirp_.push_back(
          std::polar<Wide>(1, (inverse ? 1 : -1) * std::numbers::pi_v<Wide> * half_turns / static_cast<Wide>(length)));
      filter[n] = filter[(padded_ - n) % padded_] = std::conj(chirp_[n]) / static_cast<Wide>(padded_);
    }
    filter_spectrum_.resize(padded_);
    engine_.transform(filter.data(), filter_spectrum_.data());
  }

  void transform(const Complex* line, Index stride, Complex* result) const {
    if (padded_ == 0) return engine_.transform(line, result, 0, 1, stride);
    std::vector<Complex> signal(padded_);
    std::vector<Complex> spectrum(padded_);
    for (Index n = 0; n < length_; ++n) signal[n] = line[n * stride] * chirp_[n];
    engine_.transform(signal.data(), spectrum.data());
    for (std::size_t k = 0; k < padded_; ++k) spectrum[k] = std::conj(spectrum[k] * filter_spectrum_[k]);
    engine_.transform(spectrum.data(), signal.data());
    for (Index n = 0; n < length_; ++n) result[n] = std::conj(signal[n]) * chirp_[n];
  }

 private:
  static bool has_large_factor(Index length) {
    constexpr Index kLargestSummed = 100;
    for (Index factor = 2; factor <= kLargestSummed; ++factor) {
      while (length % factor == 0) length /= factor;
    }
    return length > 1;
  }

  Index length_;
  std::size_t padded_;
  kissfft<Wide> engine_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_spectrum_;
};

// It works one precision up, since kissfft's twiddles alone would use much of the error bound.
template <class Real, class Wide>
class CpuFft {
 public:
  explicit CpuFft(const LibraryStep& step) : step_(step), last_(step.transforms.back()) {
    for (const Transform& transform : step.transforms) {
      engines_.emplace_back(transform.length, !forward());
      lengths_.push_back(transform.length);
    }
    data_.resize(product(lengths_));
  }

  void run(Real* source, Real* target) {
    const Index source_parts = last_.is_real && forward() ? 1 : 2;
    const Index target_parts = last_.is_real && !forward() ? 1 : 2;
    for (Index call = 0; call < step_.loop.count; ++call) {
      for (Index member = 0; member < step_.batch.count; ++member) {
        Real* from = source + (call * step_.loop.source_stride + member * step_.batch.source_stride) * source_parts;
        Real* to = target + (call * step_.loop.target_stride + member * step_.batch.target_stride) * target_parts;
        for_each_point(step_.load[0], [&](Index offset, Complex& value) {
          Real* point = from + offset * source_parts;
          value = {point[0], source_parts == 2 ? point[1] : 0};
          if (target_parts == 1) point[0] = std::numeric_limits<Real>::quiet_NaN();
        });
        for (int axis = 0; axis < count(lengths_); ++axis) transform(axis);
        for_each_point(step_.store[0], [&](Index offset, const Complex& value) {
          to[offset * target_parts] = static_cast<Real>(value.real());
          if (target_parts == 2) to[offset * 2 + 1] = static_cast<Real>(value.imag());
        });
      }
    }
  }

 private:
  using Complex = std::complex<Wide>;

  bool forward() const { return last_.direction == Direction::forward; }

  // Pairs the points of one transform in a piece, which may hold half of the last axis, with those in `data_`.
  template <class Visit>
  void for_each_point(const Piece& piece, Visit visit) {
    for (Index row = 0; row < std::ssize(data_) / last_.length; ++row) {
      Index offset = 0;
      Index rest = row;
      for (int axis = count(lengths_) - 2; axis >= 0; --axis) {
        offset += rest % lengths_[axis] * piece.strides[step_.transforms[axis].dim];
        rest /= lengths_[axis];
      }
      for (Index n = 0; n < piece.box.extent[last_.dim]; ++n) {
        visit(offset + n * piece.strides[last_.dim], data_[row * last_.length + n]);
      }
    }
  }

  void transform(int axis) {
    const Index length = lengths_[axis];
    const Index stride = product({lengths_.begin() + axis + 1, lengths_.end()});
    const bool from_half = step_.transforms[axis].is_real && !forward();
    std::vector<Complex> result(length);
    for (Index line = 0; line < std::ssize(data_) / length; ++line) {
      Complex* first = &data_[line / stride * stride * length + line % stride];
      for (Index n = length / 2 + 1; from_half && n < length; ++n) first[n] = std::conj(first[length - n]);
      engines_[axis].transform(first, stride, result.data());
      for (Index n = 0; n < length; ++n) first[n * stride] = result[n];
    }
  }

  const LibraryStep& step_;
  const Transform& last_;
  std::vector<LineFft<Wide>> engines_;
  Extents lengths_;
  std::vector<Complex> data_;
};

}  // namespace

void run_cpu_fft(const LibraryStep& step, Precision precision, std::byte* source, std::byte* target) {
  if (precision == f32) {
    CpuFft<float, double>(step).run(reinterpret_cast<float*>(source), reinterpret_cast<float*>(target));
  } else {
    CpuFft<double, long double>(step).run(reinterpret_cast<double*>(source), reinterpret_cast<double*>(target));
  }
}

}  // namespace wefft
