#include "runtime/cpu/host_fft.hpp"

#include <complex>
#include <kissfft/kissfft.hh>
#include <limits>

namespace wefft {
namespace {

// kissfft sums large prime factors directly, so it works one precision up to keep wefft's bounds.
template <class Real, class Wide>
class HostFft {
 public:
  explicit HostFft(const LibraryStep& step) : step_(step), last_(step.transforms.back()) {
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
      engines_[axis].transform(first, result.data(), 0, 1, stride);
      for (Index n = 0; n < length; ++n) first[n * stride] = result[n];
    }
  }

  const LibraryStep& step_;
  const Transform& last_;
  std::vector<kissfft<Wide>> engines_;
  Extents lengths_;
  std::vector<Complex> data_;
};

}  // namespace

void run_host_fft(const LibraryStep& step, Precision precision, std::byte* source, std::byte* target) {
  if (precision == f32) {
    HostFft<float, double>(step).run(reinterpret_cast<float*>(source), reinterpret_cast<float*>(target));
  } else {
    HostFft<double, long double>(step).run(reinterpret_cast<double*>(source), reinterpret_cast<double*>(target));
  }
}

}  // namespace wefft
