// The roots of unity that a generated transform reads, as templates/stockham.cuh lays them out.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/program.hpp"

namespace wefft {

/// The roots that the stages use. An even real transform has one more for each complex point, after them.
Index stage_twiddle_count(const Tile& tile);

/// Each is computed in long double and rounded once.
void append_twiddles(const Transform& transform, const Tile& tile, Precision precision,
                     std::vector<std::uint64_t>& words);

/// Whether the end's formula has a root for each point, and those roots.
bool has_roots(const LineEnd& end, bool is_feed);
void append_roots(const LineEnd& end, bool is_feed, Precision precision, std::vector<std::uint64_t>& words);

}  // namespace wefft
