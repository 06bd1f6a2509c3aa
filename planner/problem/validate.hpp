// The rules and limits of a problem.
#pragma once

#include <string_view>
#include <vector>

#include "planner/problem/dimensions.hpp"

namespace wefft {

constexpr int kFewestAxes = 1;
constexpr int kMostAxes = 6;
constexpr std::int64_t kMostPoints = std::int64_t{1} << 48;
constexpr int kMostRanks = 1 << 20;

/// These throw `BadRequest` or `Unsupported` with the value, the rule and the remedy.
void validate(const Problem& problem, int ranks);
void validate_rank_count(std::int64_t ranks);
void validate_rank(int rank, int ranks);
void validate_grid(const std::vector<int>& grid, int axes, int ranks);
/// `shape` is the array's, by dimension, and `side` is "input" or "output".
void validate_storage(const Storage& storage, const Extents& shape, int ranks, std::string_view side);
/// Checks the strides of one rank's block, whose box has these extents by dimension.
void validate_strides(const Storage& storage, int rank, Extents extents, std::string_view side);
/// Leaves the rules that depend on the modes to `sphere_phases`.
void validate_sphere(const Problem& problem, int ranks);

/// A problem runs in both directions, unless it is a pipeline, or a halo of elements that cannot be added.
std::vector<Direction> directions_of(const Problem& problem);
/// Throws `BadRequest` for any other direction.
void require_direction(const Problem& problem, Direction direction);

}  // namespace wefft
