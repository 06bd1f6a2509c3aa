// The rules of a halo problem, and what follows from it alone.
#pragma once

#include "planner/base/geometry.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {

/// Whether the problem is a halo alone. A pipeline's `halo` describes its stages.
inline bool is_halo(const Problem& problem) { return problem.halo && problem.pipeline.empty(); }

/// These throw `BadRequest`. The storages must be valid.
void validate_halo(const Problem& problem);
void validate_halo_stages(const Problem& problem);

/// The layers that take part, of an array that has these ghosts.
GhostLayers halo_widths(const Halo& halo, GhostLayers ghosts);
/// The length of each periodic dimension of the shape, and 0 for the others.
Extents halo_periods(const Halo& halo, Extents shape);

}  // namespace wefft
