// Padding and spheres as a user of cuFFT does them: its whole transform, and one copy kernel.
#pragma once

#include "bench/baselines/cufft_baseline.hpp"
#include "wefft/plan.hpp"

namespace wefft::bench {

inline const char* real_type(const Problem& problem) { return problem.precision == f32 ? "float" : "double"; }

/// The copy between the half spectrum of one of the problem's cubes and that of a cube of `padded` points a side.
Baseline resizing(const Context& alone, const Problem& problem, std::int64_t padded, bool pads);
/// The copy between the batch of lists that is the plan's output and whole grids.
Baseline picking(const Context& alone, const Plan& plan, bool scatters);

/// `plan` has one rank and no scaling, and is a padded r2c of an even cube or a c2c of a sphere. The baseline takes its
/// arrays.
Baseline make_layout_baseline(const Context& alone, const Plan& plan, Direction direction);

}  // namespace wefft::bench
