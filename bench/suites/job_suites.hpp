// The suites whose ranks are the processes of a job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/suites/suites.hpp"
#include "planner/planner.hpp"

namespace wefft::bench {

bool is_job_suite(const std::string& suite);

/// `problem` replaces the suite's own, and every case starts from `options`. Collective.
std::vector<Case> job_suite_cases(const std::string& suite, const Context& job, const std::optional<Problem>& problem,
                                  const PlanOptions& options);

/// The machine that the case is planned for.
Machine machine_of(const Case& one, const Context& job);
Blueprint blueprint_of(const Case& one, const Machine& machine);

/// The same case, with each exchange in one piece.
Case unchunked(Case one);

}  // namespace wefft::bench
