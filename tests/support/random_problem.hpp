// Valid problems of every sort, for property tests.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planner/problem/choices.hpp"
#include "planner/problem/machine.hpp"
#include "tests/support/random.hpp"
#include "wefft/problem.hpp"

namespace wefft::test {

/// No GPU's block has room for the convolution of this prime.
inline constexpr Index kPrimeBeyondBlocks = 30011;

/// Each axis has a kernel of its own.
inline const Choices kWholeAxes{.factors = {{"forward", {}}, {"backward", {}}}};

std::vector<int> random_grid(Random& random, int sides, int ranks);
/// It leaves the last axis whole.
Decomposition random_decomposition(Random& random, int axes, int ranks);

/// It has at most `most_points` points in each batch member. Small axes are common, so blocks are often empty.
Problem random_problem(Random& random, int ranks, std::int64_t most_points);

/// A machine file: one node, nodes of a few ranks each, or ranks dealt to nodes at random.
std::string random_topology(Random& random, int ranks);

/// To plan for, in one process or several.
Machine random_machine(Random& random);

/// Choices that the machine can serve. Most are left open.
Choices random_choices(Random& random, const Problem& problem, const Machine& machine);

/// A problem, and choices under which some of its exchanges go through rings. The machine must have several ranks.
std::pair<Problem, Choices> random_ring_plan(Random& random, const Machine& machine, Index most_points);

/// Likewise on slabs that have hardly a dimension to slice but the one that they exchange.
std::pair<Problem, Choices> random_shuffled_plan(Random& random, const Machine& machine);

/// Every field, for the message of a failure. Its JSON is a problem file.
std::string describe(const Problem& problem);
std::string describe(const Machine& machine);

}  // namespace wefft::test
