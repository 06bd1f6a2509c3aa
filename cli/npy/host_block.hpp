// A rank's block of an array, in host memory.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "planner/ir/distributed_array.hpp"
#include "planner/ir/program.hpp"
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
    const Real* values = reinterpret_cast<const Real*>(bytes.data());
    if (!element.is_complex) return values[offset];
    return {values[2 * offset], values[2 * offset + 1]};
  }

  template <class Real>
  void store(Index offset, std::complex<double> value) {
    Real* values = reinterpret_cast<Real*>(bytes.data());
    if (element.is_complex) {
      values[2 * offset] = static_cast<Real>(value.real());
      values[2 * offset + 1] = static_cast<Real>(value.imag());
    } else {
      values[offset] = static_cast<Real>(value.real());
    }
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
  Extents strides(box.extent.size(), 1);
  for (int dim = count(strides) - 1; dim > 0; --dim) strides[dim - 1] = strides[dim] * box.extent[dim];
  return {element, box, std::move(strides), std::vector<std::byte>(volume(box) * element.bytes())};
}

/// Calls `visit` with the first point of each of the box's rows along `order.back()`, in that order of dimensions.
template <class Visit>
void for_each_row(const Box& box, const Order& order, const Visit& visit) {
  if (volume(box) == 0) return;
  Extents point = box.lower;
  for (int level = 0; level >= 0;) {
    visit(point);
    for (level = count(order) - 2; level >= 0; --level) {
      const int dim = order[level];
      if (++point[dim] < box.lower[dim] + box.extent[dim]) break;
      point[dim] = box.lower[dim];
    }
  }
}

}  // namespace wefft::cli
