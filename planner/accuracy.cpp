#include "planner/accuracy.hpp"

namespace wefft {

double error_bound(const Problem& problem) {
  if (problem.wire == Wire::bf16) return 6e-3;
  if (problem.wire == Wire::scaled16) return 1.5e-3;
  if (problem.precision == f32) return 2e-6;
  return problem.wire == Wire::f32 ? 2e-7 : 5e-15;
}

}  // namespace wefft
