// Padding and spheres as a user of cuFFT does them: its whole transform, and one copy kernel.
#pragma once

#include "bench/cufft_baseline.hpp"
#include "wefft/plan.hpp"

namespace wefft::bench {

/// `plan` has one rank and no scaling, and is a padded r2c of an even cube or a c2c of a sphere. The baseline takes its
/// arrays.
Baseline make_layout_baseline(const Context& alone, const Plan& plan, Direction direction);

}  // namespace wefft::bench
