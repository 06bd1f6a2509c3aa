// Runs a host plan on random data, and compares every point and sum with the reference.
#pragma once

#include "tests/pipelines/pipeline_trial.hpp"

namespace wefft::test {

/// The plan runs in each direction that it has. A pipeline's operators are from `mixing`.
void expect_right_on_host(HostPlan& plan, const Problem& problem, bool pinned = false);

/// The least limit under which there is a plan, as the refusal of a smaller one gives it.
std::size_t least_memory_limit(const Problem& problem, int gpus = 1);

}  // namespace wefft::test
