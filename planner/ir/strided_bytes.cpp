#include "planner/ir/strided_bytes.hpp"

#include <algorithm>

namespace wefft {

StridedBytes::StridedBytes(const Piece& piece, const Element& element, Index byte_offset)
    : start_(byte_offset + piece.offset * element.bytes()), element_bytes_(element.bytes()) {
  for (int dim = 0; dim < count(piece.strides); ++dim) {
    if (piece.box.extent[dim] == 1) continue;
    extents_.push_back(piece.box.extent[dim]);
    strides_.push_back(piece.strides[dim] * element_bytes_);
  }
}

Index StridedBytes::width(Index pitch) const {
  Index bytes = element_bytes_;
  for (int dim = 0; dim < count(strides_); ++dim) {
    if (pitch == 0 || strides_[dim] % pitch != 0) bytes += (extents_[dim] - 1) * strides_[dim];
  }
  return bytes;
}

bool StridedBytes::may_meet(const StridedBytes& other) const {
  if (contains(extents_, 0) || contains(other.extents_, 0)) return false;
  const Index distance = other.start_ - start_;
  if (distance >= width(0) || -distance >= other.width(0)) return false;
  const auto keeps_apart = [&](Index pitch) {
    const Index column = (distance % pitch + pitch) % pitch;
    return column >= width(pitch) && column + other.width(pitch) <= pitch;
  };
  return std::ranges::none_of(strides_, keeps_apart) && std::ranges::none_of(other.strides_, keeps_apart);
}

}  // namespace wefft
