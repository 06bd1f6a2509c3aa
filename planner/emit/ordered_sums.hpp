// Adding overlapping boxes into an array without atomics.
#pragma once

#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// `piece` holds what is to be added to `cells`, which have the same extents.
struct Term {
  Box cells;
  Piece piece;
};

/// Cuts what the terms cover into boxes that each term covers wholly or not at all. Each is a move that adds its
/// terms, in the order given, to the points of `before`, and stores them in the same place in the value `result`.
std::vector<Move> ordered_sums(const Piece& before, const std::vector<Term>& terms, int result);

}  // namespace wefft
