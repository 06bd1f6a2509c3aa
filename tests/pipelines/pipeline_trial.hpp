// Runs a pipeline of `mixing` operators on random data, and compares its result and its sums with the reference.
#pragma once

#include "tests/pipelines/mixing.hpp"
#include "tests/runtime/common.hpp"

namespace wefft::test {

Field random_field(Random& random, const Layout& layout);
/// The totals of a sum that has this layout. `box` has the points that count, if not all.
Field summed(const Field& shares, const Layout& layout, const std::optional<Box>& box);

/// It runs twice, with other arrays and parameters. Collective; `problem` has the blocks and lists of all ranks.
void expect_right_pipeline(const Context& context, Plan& plan, const Problem& problem);
void expect_right_pipeline(const Context& context, const Problem& problem, const PlanOptions& options = {});

/// The stages go to the other space and back, with one operator there.
Problem round_trip(Problem problem, Space middle, const Operator& outline = {});

}  // namespace wefft::test
