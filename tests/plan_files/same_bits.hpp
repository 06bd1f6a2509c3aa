// Compares a loaded plan with one that is compiled on the spot.
#pragma once

#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"

namespace wefft::test {

/// Collective.
inline void expect_bits_of_a_fresh_plan(const Context& context, Plan& loaded, const Problem& problem,
                                        PlanOptions options = {}) {
  // A file is planned for a typical card, and the heuristics may choose other radices for a smaller one.
  const Gpu& gpu = detail::Access::state(context)->machine.gpu;
  if (gpu.multiprocessors != typical_gpu(gpu.arch).multiprocessors) options.choices = loaded.choices();
  Plan fresh(context, problem, options);
  EXPECT_EQ(loaded.choices(), fresh.choices());
  for (Direction direction : kDirections) {
    Trial of_loaded(context, loaded, problem, direction);
    Trial of_fresh(context, fresh, problem, direction);
    of_loaded.run(loaded);
    of_loaded.expect_right();
    of_fresh.run(fresh);
    context.synchronize();
    EXPECT_TRUE(of_loaded.target().contents() == of_fresh.target().contents());
  }
}

}  // namespace wefft::test
