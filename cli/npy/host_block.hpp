// A rank's block of an array, in host memory.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "planner/base/element.hpp"
#include "runtime/measure/known_values.hpp"

namespace wefft::cli {

/// Writes a number as the element at `place`. A real element drops the imaginary part.
inline void store_number(Element element, std::byte* place, std::complex<double> value) {
  const auto store = [&]<class Real>(Real* parts) {
    parts[0] = static_cast<Real>(value.real());
    if (element.is_complex) parts[1] = static_cast<Real>(value.imag());
  };
  element.precision == f64 ? store(reinterpret_cast<double*>(place)) : store(reinterpret_cast<float*>(place));
}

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

  Index offset_of(const Extents& point) const {
    Index offset = first;
    for (int dim = 0; dim < count(point); ++dim) offset += (point[dim] - box.lower[dim]) * strides[dim];
    return offset;
  }

  std::complex<double> get(Index offset) const {
    return element.precision == f64 ? load<double>(offset) : load<float>(offset);
  }
  void set(Index offset, std::complex<double> value) { store_number(element, &bytes[offset * element.bytes()], value); }

 private:
  template <class Real>
  std::complex<double> load(Index offset) const {
    const auto* parts = reinterpret_cast<const Real*>(bytes.data()) + offset * (element.is_complex ? 2 : 1);
    return {parts[0], element.is_complex ? parts[1] : 0};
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
