#include "runtime/ready_made/axes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wefft::ready_made {

std::vector<Kind> kinds_of_axes(const Problem& problem) {
  std::vector<Kind> kinds = for_each_axis(problem, problem.kind.list, "kinds");
  if (kinds.size() > 1 && problem.kind.list == std::vector{r2c}) std::fill(kinds.begin(), kinds.end() - 1, c2c);
  return kinds;
}

std::vector<double> lengths_of_axes(const Problem& problem, const std::vector<double>& lengths) {
  for (double length : lengths) {
    if (!std::isnormal(length) || length < 0)
      throw BadRequest(fmt::format("a length is {}; it must be above 0", length));
  }
  return for_each_axis(problem, lengths, "lengths");
}

std::string wavenumber_source(Kind kind, int axis, double length) {
  const bool is_periodic = kind == c2c || kind == r2c || kind == Kind::halfcomplex;
  // The half waves in the domain that mode 0 has.
  const double shift = is_periodic || kind == Kind::dct1 || kind == Kind::dct2 ? 0
                       : kind == Kind::dst1 || kind == Kind::dst2              ? 1
                                                                               : 0.5;
  return fmt::format("(Real(at.k[{}]{}) * Real({:#}))", axis, shift == 0 ? "" : fmt::format(" + {}", shift),
                     (is_periodic ? 2 : 1) * std::numbers::pi / length);
}

Problem with_spectral_operator(Problem problem, Operator user) {
  if (!problem.pipeline.empty()) {
    throw BadRequest(
        fmt::format("'{}' makes a pipeline, and the problem is one already; leave its stages out", user.name));
  }
  problem.pipeline = {Direction::forward, std::move(user), Direction::backward};
  return problem;
}

}  // namespace wefft::ready_made
