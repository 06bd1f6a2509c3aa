// The cases of the suite `layouts`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wefft/plan.hpp"

namespace wefft::bench {

struct LayoutCase {
  std::string name;
  Problem problem;
  int ranks = 1;
  /// wefft's plan of this is the baseline. Without it, that is cuFFT with copy kernels, or for a reshape a plain copy.
  std::optional<Problem> plain = {};
  Transport transport = Transport::automatic;
};

std::vector<LayoutCase> layout_cases();

/// The problem has a simple cubic lattice, and the cutoff at which the sphere is half as wide as the grid.
Problem sphere_problem(std::int64_t side);

}  // namespace wefft::bench
