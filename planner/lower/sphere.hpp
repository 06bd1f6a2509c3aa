// The phases between a grid and a sphere of modes. Each axis transforms only the lines that have data.
#pragma once

#include "planner/ir/distributed_array.hpp"
#include "planner/lower/phases.hpp"

namespace wefft {

/// Throws `BadRequest` if the modes do not fit the grid, or one is listed twice.
std::vector<Phase> sphere_phases(const Problem& problem, const std::vector<int>& grid);

/// The caller's array of modes, which the last phase leaves. Only its batch and that phase's dimension exceed 1.
DistributedArray sphere_array(const Problem& problem, const Phase& last);

/// Lists a rank's modes, in the order in which it holds them.
std::vector<WaveVector> wave_vectors_of(const Problem& problem, const std::vector<int>& grid, int rank);

/// How many times the workspace of this sphere the other k-points of its cutoff can need.
double sphere_headroom(const std::vector<Phase>& phases);

}  // namespace wefft
