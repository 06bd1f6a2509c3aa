// Whether two pieces of one buffer may touch the same bytes.
#pragma once

#include "planner/ir/program.hpp"

namespace wefft {

class StridedBytes {
 public:
  /// The piece's value starts `byte_offset` bytes into the buffer.
  StridedBytes(const Piece& piece, const Element& element, Index byte_offset = 0);

  /// It is false if one ends before the other starts, or if they lie in different columns of the same rows.
  bool may_meet(const StridedBytes& other) const;

 private:
  /// The bytes that it spans of each row of `pitch` bytes, or of the buffer if that is 0.
  Index width(Index pitch) const;

  Index start_;
  Index element_bytes_;
  Extents extents_;
  Extents strides_;
};

}  // namespace wefft
