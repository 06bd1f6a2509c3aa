// The verifier's box arithmetic.
#pragma once

#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

using Pieces = std::vector<const Piece*>;

std::vector<const Box*> boxes_of(const Pieces& pieces);
bool inside(const Box& inner, const Box& outer);
bool are_disjoint(const Pieces& pieces);
/// Whether each point of `box`, and no other, is in exactly one piece.
bool tile(const Pieces& pieces, const Box& box);

/// Whether `a` gives the points of `box` the addresses that `b` would give them.
bool agree(const Piece& a, const Piece& b, const Box& box);
/// Whether pieces with disjoint boxes share no element: those whose elements interleave are parts of one strided array.
bool have_own_elements(Pieces pieces);

}  // namespace wefft
