// What the tests of generated kernels include, and how they look inside a plan.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "build_config.hpp"
#include "codegen/kernel_source.hpp"
#include "planner/ir/tile_model.hpp"
#include "planner/planner.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "runtime/plan/state.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/random.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/trial.hpp"

namespace wefft::test {

/// Those with no prime factor above 13, worked out without the planner.
inline std::vector<Index> smooth_lengths(Index least, Index most) {
  std::vector<Index> lengths;
  for (Index length = least; length <= most; ++length) {
    Index rest = length;
    for (int factor = 2; factor <= 13; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) lengths.push_back(length);
  }
  return lengths;
}

enum class LineKind { contiguous, strided, real };
inline constexpr LineKind kLineKinds[] = {LineKind::contiguous, LineKind::strided, LineKind::real};

/// The other axis is skipped, so that its plan has one kernel for each direction.
inline Problem lines_problem(LineKind kind, Index length, Index lines, Precision precision) {
  if (kind == LineKind::strided) return {.shape = {length, lines}, .kind = {c2c, Kind::none}, .precision = precision};
  return {.shape = {lines, length}, .kind = {Kind::none, kind == LineKind::real ? r2c : c2c}, .precision = precision};
}

/// Enough to fill any GPU, which changes the tiles that the model picks.
inline constexpr Index kManyLines = Index{1} << 16;

inline const Machine& machine_of(const Context& context) { return detail::Access::state(context)->machine; }
inline const Blueprint& blueprint_of(Plan& plan) { return detail::Access::state(plan)->blueprint; }

/// Of a plan for a `lines_problem`.
inline Sweep only_sweep(const Blueprint& blueprint, Direction direction) {
  return std::get<KernelStep>(make_program(blueprint, direction, 0).steps.at(0).work).sweeps.at(0);
}

/// The kernels of both directions whose source has each of `phrases`.
inline std::vector<KernelSource> kernels_with(const Blueprint& blueprint, const std::vector<std::string>& phrases) {
  std::vector<KernelSource> found;
  for (Direction direction : directions_of(blueprint.problem)) {
    for (const Step& step : make_program(blueprint, direction, 0).steps) {
      const KernelSource source = generate_kernel(step);
      if (source.text.empty()) continue;
      const auto is_there = [&](const std::string& phrase) { return source.text.find(phrase) != std::string::npos; };
      if (std::all_of(phrases.begin(), phrases.end(), is_there)) found.push_back(source);
    }
  }
  return found;
}

}  // namespace wefft::test
