// From the caller's problem to the plain one that the planner works on, and the way that its array takes.
#pragma once

#include <string>
#include <vector>

#include "planner/lower/route.hpp"
#include "planner/problem/choices.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

struct Itinerary {
  /// The problem itself, the transform of a pipeline, or the two axes that one is folded into.
  Problem transform;
  std::vector<Phase> phases;
  /// What a user may wonder about.
  std::vector<std::string> notes = {};
};

/// The choices must have their grid. Settling their engines does not change the result.
Itinerary itinerary_of(const Problem& problem, const Machine& machine, const Choices& choices);

}  // namespace wefft
