#include "planner/problem/dimensions.hpp"
#include "planner/problem/halo_problem.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wefft {
namespace {

Element input_element_of(const Problem& problem, const std::vector<Kind>& kinds) {
  if (const int bytes = problem.element_bytes; bytes != 0) {
    return {.precision = bytes < 8 ? f32 : f64, .is_complex = bytes == 16, .is_short = bytes == 2};
  }
  if (problem.numbers != Numbers::automatic) return {problem.precision, problem.numbers == Numbers::complex};
  return {problem.precision,
          !contains(kinds, r2c) && (contains(kinds, c2c) || std::ranges::none_of(kinds, keeps_real))};
}

}  // namespace

std::vector<Kind> axis_kinds(const Problem& problem) {
  if (is_halo(problem)) return std::vector<Kind>(problem.shape.size(), Kind::none);
  if (problem.kind.list.size() != 1) return problem.kind.list;
  const Kind whole = problem.kind.list.front();
  std::vector<Kind> kinds(problem.shape.size(), whole == r2c ? c2c : whole);
  kinds.back() = whole;
  return kinds;
}

double padded_length(const Problem& problem, int axis) {
  if (!problem.padded_shape.empty()) return static_cast<double>(problem.padded_shape[axis]);
  const auto length = static_cast<double>(problem.shape[axis]);
  const std::vector<double>& factors = problem.pad.list;
  if (factors.empty() || (factors.size() == 1 && axis_kinds(problem)[axis] == Kind::none)) return length;
  // 1.15 is a little less as a double, and must still pad 100 to 115.
  constexpr double kRounding = 1 + 2 * std::numeric_limits<double>::epsilon();
  return std::floor(factors[factors.size() == 1 ? 0 : axis] * length * kRounding);
}

Dimensions::Dimensions(const Problem& problem) : kinds(axis_kinds(problem)) {
  kinds.insert(kinds.begin(), Kind::none);
  lengths = real_space = spectrum = {problem.batch};
  for (int axis = 0; axis < count(problem.shape); ++axis) {
    const Index unpadded = problem.shape[axis];
    const auto padded = static_cast<Index>(padded_length(problem, axis));
    const Index modes = problem.pad_in == PadIn::spectrum ? unpadded : padded;
    if (kinds[axis + 1] == r2c) real_dim = axis + 1;
    lengths.push_back(padded);
    real_space.push_back(problem.pad_in == PadIn::spectrum ? padded : unpadded);
    spectrum.push_back(kinds[axis + 1] == r2c ? modes / 2 + 1 : modes);
  }
  input_element = output_element = input_element_of(problem, kinds);
  if (real_dim) output_element.is_complex = true;
}

}  // namespace wefft
