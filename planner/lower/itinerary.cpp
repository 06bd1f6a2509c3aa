#include "planner/lower/itinerary.hpp"

#include "planner/lower/one_axis_route.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {

Itinerary itinerary_of(const Problem& problem, const Machine& machine, const Choices& choices) {
  if (problem.shape.size() == 1) return one_axis_itinerary(problem, machine, choices.engines);
  Problem transform = transform_of(problem);
  std::vector<Phase> phases = route(transform, choices.grid);
  std::vector<std::string> notes;
  if (bypasses_decomposition(transform, choices.grid, phases)) {
    notes.emplace_back("the decomposition has no effect: the input has its own boxes, and no stage needs that grid");
  }
  return {std::move(transform), std::move(phases), std::move(notes)};
}

}  // namespace wefft
