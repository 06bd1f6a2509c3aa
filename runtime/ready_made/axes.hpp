// What the ready-made pipelines need to know of a problem's axes.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "wefft/error.hpp"
#include "wefft/problem.hpp"

namespace wefft::ready_made {

/// Returns an entry for each axis, from a list that has one for each or one for all.
template <class T>
std::vector<T> for_each_axis(const Problem& problem, const std::vector<T>& list, std::string_view what) {
  if (list.size() == 1) return std::vector(problem.shape.size(), list.front());
  if (list.size() == problem.shape.size()) return list;
  throw BadRequest(
      fmt::format("there are {} {} for {} axes; give one, or one for each", list.size(), what, problem.shape.size()));
}

std::vector<Kind> kinds_of_axes(const Problem& problem);
/// Throws `BadRequest` unless all are finite and above 0.
std::vector<double> lengths_of_axes(const Problem& problem, const std::vector<double>& lengths);

/// An expression in an operator's body: the wavenumber along a transformed axis, in radians per unit of length.
std::string wavenumber_source(Kind kind, int axis, double length);

/// Throws `BadRequest` if the problem has stages already.
Problem with_spectral_operator(Problem problem, Operator user);

}  // namespace wefft::ready_made
