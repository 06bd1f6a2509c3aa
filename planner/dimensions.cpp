#include "planner/dimensions.hpp"

#include <algorithm>

namespace wefft {
namespace {

Element input_element_of(const Problem& problem, const std::vector<Kind>& kinds) {
  if (const int bytes = problem.element_bytes; bytes != 0) {
    return {.precision = bytes < 8 ? f32 : f64, .is_complex = bytes == 16, .is_short = bytes == 2};
  }
  if (problem.numbers != Numbers::automatic) return {problem.precision, problem.numbers == Numbers::complex};
  const auto has = [&](Kind kind) { return std::count(kinds.begin(), kinds.end(), kind) > 0; };
  return {problem.precision, !has(r2c) && (has(c2c) || std::none_of(kinds.begin(), kinds.end(), keeps_real))};
}

}  // namespace

std::vector<Kind> axis_kinds(const Problem& problem) {
  if (problem.halo) return std::vector<Kind>(problem.shape.size(), Kind::none);
  if (problem.kind.list.size() != 1) return problem.kind.list;
  const Kind whole = problem.kind.list.front();
  std::vector<Kind> kinds(problem.shape.size(), whole == r2c ? c2c : whole);
  kinds.back() = whole;
  return kinds;
}

double pad_factor(const Problem& problem, int axis) {
  const std::vector<double>& factors = problem.pad.list;
  if (factors.size() > 1) return factors[axis];
  return factors.empty() || axis_kinds(problem)[axis] == Kind::none ? 1 : factors.front();
}

Dimensions::Dimensions(const Problem& problem) : kinds(axis_kinds(problem)) {
  kinds.insert(kinds.begin(), Kind::none);
  lengths = real_space = spectrum = {problem.batch};
  for (int axis = 0; axis < count(problem.shape); ++axis) {
    const Index unpadded = problem.shape[axis];
    const Index padded = problem.padded_shape.empty()
                             ? static_cast<Index>(pad_factor(problem, axis) * static_cast<double>(unpadded))
                             : problem.padded_shape[axis];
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
