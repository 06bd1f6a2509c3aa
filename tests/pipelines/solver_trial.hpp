// A pipeline with states, every reduction and device values, whose results depend on no layout.
#pragma once

#include "wefft/wefft.hpp"

namespace wefft::test {

/// It makes its own random fields, and ends in reductions of all that it has computed.
Problem with_solver_stages(Problem problem, int fields);

/// Runs it twice, and compares its reductions with those of one rank that fuses nothing. Collective.
void expect_right_solver(const Context& context, const Context& alone, const Problem& problem,
                         const PlanOptions& options = {});

}  // namespace wefft::test
