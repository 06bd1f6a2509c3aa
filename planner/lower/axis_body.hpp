// One axis's transform as body nodes: a DFT, and what padding, cosines and spheres put before and after it.
#pragma once

#include "planner/ir/body.hpp"
#include "planner/problem/dimensions.hpp"

namespace wefft {

/// What the lines of a DCT, a DST or a half-complex transform hold, and which DFT computes them.
enum class LineNumbers { complex, real, real_by_complex_dft };

AxisBody axis_body(const Dimensions& dimensions, const Problem& problem, int dim, Direction direction,
                   LineNumbers numbers, const std::shared_ptr<const Selection>& selection = {});

/// The factor that the result still needs after the nodes of all axes.
double scale_factor(const Problem& problem, Direction direction);

}  // namespace wefft
