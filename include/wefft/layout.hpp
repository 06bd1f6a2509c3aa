// Where one rank's block of an array lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "wefft/error.hpp"
#include "wefft/problem.hpp"

namespace wefft {

namespace detail {
struct Access;
}

/// Describes the part of an array that one rank holds. Point `i` of batch member `b` is the element
/// `offset() + b * batch_stride() + sum((i[a] - box().lower[a]) * strides()[a])`.
/// The spectrum of a `Sphere` has one axis, along which the ranks' lists of modes follow each other.
class WEFFT_API Layout {
 public:
  /// The whole array's shape, without the batch.
  const std::vector<std::int64_t>& global_shape() const { return global_shape_; }
  /// The part that the rank holds. It may be empty.
  const Box& box() const { return box_; }
  /// The number of arrays of that shape. It is the problem's batch, times the number of fields in a pipeline.
  std::int64_t batch() const { return batch_; }

  /// The distance between neighbouring points along each axis, in elements and not bytes.
  const std::vector<std::int64_t>& strides() const { return strides_; }
  /// The distance between the members of the batch, in elements.
  std::int64_t batch_stride() const { return batch_stride_; }
  /// The index in the block of the box's first point, which is 0 without ghost cells.
  std::int64_t offset() const { return offset_; }
  /// The layers of ghost cells before the box, for each axis.
  const std::vector<std::int64_t>& ghosts() const { return ghosts_; }
  /// The layers of ghost cells behind the box, for each axis.
  const std::vector<std::int64_t>& upper_ghosts() const { return upper_ghosts_; }

  /// The precision of the numbers. It has no meaning if the problem gives `element_bytes`.
  Precision precision() const { return precision_; }
  /// Whether the numbers are complex. It has no meaning if the problem gives `element_bytes`.
  bool is_complex() const { return is_complex_; }
  /// Whether the numbers are stored in their full precision, or in 16 bits.
  Format format() const { return format_; }
  /// The size of one element.
  std::size_t element_bytes() const { return element_bytes_; }

  /// The bytes to allocate for the rank's array, batch included. In an in-place plan they hold the input or the output.
  std::size_t bytes() const { return bytes_; }
  /// The number of elements to allocate.
  std::size_t size() const { return bytes_ / element_bytes_; }

  /// The signed integer wavenumber of each of the box's indices along `axis`, as `n * numpy.fft.fftfreq(n)` or, on
  /// the r2c axis, `rfftfreq`. A half-complex axis has those of its modes, and a DCT or DST axis its indices. Only the
  /// transformed axes of an output layout have them.
  std::vector<std::int64_t> wavenumbers(int axis) const;
  /// The rank's modes of a `Sphere`, in the order of its array. Only such a problem's output layout has them.
  std::vector<WaveVector> wave_vectors() const;

 private:
  friend struct detail::Access;
  Layout() = default;

  std::vector<std::int64_t> global_shape_;
  Box box_;
  std::vector<std::int64_t> strides_;
  std::int64_t batch_ = 1;
  std::int64_t batch_stride_ = 0;
  std::int64_t offset_ = 0;
  std::vector<std::int64_t> ghosts_;
  std::vector<std::int64_t> upper_ghosts_;
  Precision precision_ = f64;
  bool is_complex_ = true;
  Format format_ = Format::full;
  std::size_t element_bytes_ = 1;
  std::size_t bytes_ = 0;
  std::vector<Kind> spectral_kinds_;
  std::optional<std::vector<WaveVector>> wave_vectors_;
};

}  // namespace wefft
