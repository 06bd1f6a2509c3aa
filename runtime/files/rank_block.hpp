// An array as the ranks hold it, and as one dense whole. The batch is dimension 0, as in the planner.
#pragma once

#include <cstddef>
#include <vector>

#include "planner/ir/program.hpp"
#include "runtime/memory/memory_map.hpp"

namespace wefft {

/// An array without gaps, as a file has it.
struct WholeArray {
  Extents shape;
  Order order;
  Index element_bytes = 0;
};

/// The elements of a whole array from `begin` to before `end`, counted in its order.
struct ElementRange {
  Index begin = 0;
  Index end = 0;

  Index length() const { return end - begin; }
};

/// Where a sphere's file has one of its modes.
struct ModePlace {
  Index index = 0;
  /// Whether the file, of a half sphere, has the mode -G where the block has G. Its value there is the conjugate.
  bool is_negated = false;
};

/// One rank's block. It borrows the memory.
struct RankBlock {
  std::byte* memory = nullptr;
  int gpu = kNoGpu;
  Piece points;
  /// Where the whole array has each of a sphere's modes. Without these places, it has the block where its box is.
  std::vector<ModePlace> places = {};
};

}  // namespace wefft
