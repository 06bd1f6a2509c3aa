// An operator that depends on all that it is told, as source and by its definition in extended precision.
#pragma once

#include <map>
#include <string>

#include "tests/support/field.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {

/// Gives `outline` a body that uses each of its ports. A line operator also reverses its lines, through scratch.
Operator mixing(Operator outline, const Problem& problem, Space space);

/// Gives a problem without a pipeline stages of such operators, with any ports. It may change the batch.
Problem with_random_pipeline(Random& random, Problem problem);

/// The ports by name. A parameter is one value, a table's count is its batch, and a sum has each point's share.
using PortFields = std::map<std::string, Field>;

/// The direction that reads the arrays of a space.
inline Direction reader_of(Space space) { return space == Space::real ? Direction::forward : Direction::backward; }

/// The exact result of a pipeline of `mixing` operators. It adds the sums to `ports`. A sphere must have all lists.
Field reference_pipeline(const Problem& problem, Field fields, PortFields& ports);

bool has_own_strides(const Problem& problem);

}  // namespace wefft::test
