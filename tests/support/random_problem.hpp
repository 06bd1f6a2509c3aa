// Valid problems of every sort, for property tests.
#pragma once

#include <cstdint>
#include <string>

#include "planner/choices.hpp"
#include "planner/machine.hpp"
#include "tests/support/random.hpp"
#include "wefft/problem.hpp"

namespace wefft::test {

/// It has at most `most_points` points in each batch member. Small axes are common, so blocks are often empty.
Problem random_problem(Random& random, int ranks, std::int64_t most_points);

/// A machine file: one node, nodes of a few ranks each, or ranks dealt to nodes at random.
std::string random_topology(Random& random, int ranks);

/// Choices that the machine can serve. Most are left open.
Choices random_choices(Random& random, const Problem& problem, const Machine& machine);

/// Every field, for the message of a failure.
std::string describe(const Problem& problem);

}  // namespace wefft::test
