// The pipelines of the suite as a user of cuFFT writes them: batched transforms, and one kernel for each step between.
#pragma once

#include <functional>
#include <vector>

#include "bench/cases/pipeline_cases.hpp"
#include "wefft/plan.hpp"

namespace wefft::bench {

struct PipelineBaseline {
  std::function<void(const Arguments&)> run;
  /// The bytes of its arrays, and of one work area that its cuFFT plans could share.
  std::size_t workspace_bytes = 0;
};

/// `plan` is the case's on one rank, whose arrays the baseline takes. A real transform may be in place, or not.
PipelineBaseline make_pipeline_baseline(const Context& alone, const Plan& plan, Workload workload, bool in_place);

}  // namespace wefft::bench
