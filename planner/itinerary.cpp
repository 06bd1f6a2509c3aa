#include "planner/itinerary.hpp"

#include "planner/one_axis/one_axis_route.hpp"
#include "planner/pipeline/outline.hpp"

namespace wefft {

Itinerary itinerary_of(const Problem& problem, const Machine& machine, const Choices& choices) {
  if (problem.shape.size() == 1) return one_axis_itinerary(problem, machine, choices.engines);
  Problem transform = transform_of(problem);
  std::vector<Stop> stops = route(transform, choices.grid);
  std::vector<std::string> notes;
  if (bypasses_decomposition(transform, choices.grid, stops)) {
    notes.emplace_back("the decomposition has no effect: the input has its own boxes, and no stage needs that grid");
  }
  return {std::move(transform), std::move(stops), std::move(notes)};
}

}  // namespace wefft
