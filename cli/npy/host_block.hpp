// A rank's block of an array, in host memory.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "planner/base/element.hpp"
#include "runtime/measure/known_values.hpp"

namespace wefft::cli {

/// Where a sphere's file has one of its modes.
struct ModePlace {
  Index index = 0;
  /// Whether the file, of a half sphere, has the mode -G where the block has G.
  bool is_negated = false;
};

/// The batch is dimension 0, as in the planner.
struct HostBlock {
  Element element;
  Box box;
  Extents strides;
  std::vector<std::byte> bytes;
  /// The offset of the box's first point, in elements.
  Index first = 0;
  /// The block's modes, if it is part of a sphere.
  std::vector<WaveVector> wave_vectors = {};
  /// Where a file has each of those modes. Without these places, a file has the block where its box is.
  std::vector<ModePlace> places = {};

  Index offset_of(const Extents& point) const {
    Index offset = first;
    for (int dim = 0; dim < count(point); ++dim) offset += (point[dim] - box.lower[dim]) * strides[dim];
    return offset;
  }

  std::complex<double> get(Index offset) const {
    return element.precision == f64 ? load<double>(offset) : load<float>(offset);
  }
  /// A real block drops the imaginary part.
  void set(Index offset, std::complex<double> value) {
    element.precision == f64 ? store<double>(offset, value) : store<float>(offset, value);
  }

 private:
  template <class Real>
  std::complex<double> load(Index offset) const {
    const auto* parts = reinterpret_cast<const Real*>(bytes.data()) + offset * (element.is_complex ? 2 : 1);
    return {parts[0], element.is_complex ? parts[1] : 0};
  }

  template <class Real>
  void store(Index offset, std::complex<double> value) {
    auto* parts = reinterpret_cast<Real*>(bytes.data()) + offset * (element.is_complex ? 2 : 1);
    parts[0] = static_cast<Real>(value.real());
    if (element.is_complex) parts[1] = static_cast<Real>(value.imag());
  }
};

inline Element element_in(const Layout& layout) { return {layout.precision(), layout.is_complex()}; }

/// Makes a block of zeros, with the size and the strides of a layout.
inline HostBlock block_for(const Layout& layout) {
  Extents strides = layout.strides();
  strides.insert(strides.begin(), layout.batch_stride());
  return {.element = element_in(layout),
          .box = box_with_batch(layout),
          .strides = std::move(strides),
          .bytes = std::vector<std::byte>(layout.bytes()),
          .first = layout.offset()};
}

/// Makes a block of zeros, in C order.
inline HostBlock dense_block(const Box& box, Element element) {
  return {element, box, dense_strides(box.extent, natural_order(count(box.extent))),
          std::vector<std::byte>(volume(box) * element.bytes())};
}

/// The shape of a layout's whole array in a file. A batch of one has an axis only if `has_batch_axis`.
inline Extents shape_in_file(const Layout& layout, bool has_batch_axis = false) {
  Extents shape = layout.global_shape();
  if (has_batch_axis || layout.batch() != 1) shape.insert(shape.begin(), layout.batch());
  return shape;
}

/// Calls `visit` with the first point of each of the box's rows, in C order.
template <class Visit>
void for_each_row(const Box& box, const Visit& visit) {
  if (volume(box) == 0) return;
  Extents point = box.lower;
  for (int dim = 0; dim >= 0;) {
    visit(point);
    for (dim = count(point) - 2; dim >= 0 && ++point[dim] == box.lower[dim] + box.extent[dim]; --dim)
      point[dim] = box.lower[dim];
  }
}

}  // namespace wefft::cli
