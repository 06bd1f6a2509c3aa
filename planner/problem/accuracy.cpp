#include "planner/problem/accuracy.hpp"

#include <algorithm>
#include <cmath>

namespace wefft {

bool moves_bits(const Problem& problem) {
  return !problem.halo && problem.pipeline.empty() && problem.wire == Wire::full &&
         problem.input_format == Format::full &&
         std::ranges::all_of(problem.kind.list, [](Kind kind) { return kind == Kind::none; });
}

double error_bound(const Problem& problem) {
  if (moves_bits(problem)) return 0;
  const double bound = problem.wire == Wire::bf16       ? 6e-3
                       : problem.wire == Wire::scaled16 ? 1.5e-3
                       : problem.precision == f32       ? 2e-6
                       : problem.wire == Wire::f32      ? 2e-7
                                                        : 5e-15;
  return problem.pipeline.empty() ? bound : std::sqrt(bound);
}

}  // namespace wefft
