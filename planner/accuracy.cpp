#include "planner/accuracy.hpp"

#include <algorithm>

namespace wefft {

bool moves_bits(const Problem& problem) {
  return !problem.halo && problem.wire == Wire::full &&
         std::ranges::all_of(problem.kind.list, [](Kind kind) { return kind == Kind::none; });
}

double error_bound(const Problem& problem) {
  if (moves_bits(problem)) return 0;
  if (problem.wire == Wire::bf16) return 6e-3;
  if (problem.wire == Wire::scaled16) return 1.5e-3;
  if (problem.precision == f32) return 2e-6;
  return problem.wire == Wire::f32 ? 2e-7 : 5e-15;
}

}  // namespace wefft
