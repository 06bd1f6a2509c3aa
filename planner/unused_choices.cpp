#include "planner/unused_choices.hpp"

#include <fmt/core.h>

namespace wefft {

void note_unused_choices(Blueprint& blueprint, const Choices& fixed) {
  const Problem& problem = blueprint.problem;
  const auto has = [&](auto is_wanted) {
    return std::ranges::any_of(blueprint.schedules,
                               [&](const Schedule& one) { return std::ranges::any_of(one.operations, is_wanted); });
  };
  const auto note = [&](bool is_unused, std::string_view key, std::string_view reason) {
    if (is_unused) blueprint.notes.push_back(fmt::format("the choice '{}' has no effect: {}", key, reason));
  };
  note(fixed.slices > 1 && problem.pipeline.empty(), "slices", "only a pipeline has slices");
  note(fixed.fusion.has_value() && problem.pipeline.empty() && problem.shape.size() > 1, "fusion",
       "the problem has no operators");
  note(fixed.plane_lead > 0 && !has([](const Operation& one) { return one.lead_planes > 0; }), "plane_lead",
       "no two axes can share a plane kernel");
  note(fixed.chunks > 1 && !has([](const Operation& one) { return one.chunks.parts > 1; }), "chunks",
       "the plan has no messages that can be cut");
  constexpr std::string_view kInHalo = "a halo transforms nothing";
  note(problem.halo && !fixed.engines.empty(), "engines", kInHalo);
  note(problem.halo && !fixed.orders.empty(), "orders", kInHalo);
  note(problem.halo && !fixed.tiles.empty(), "tiles", kInHalo);
  note(problem.halo && fixed.row_alignment > 1, "row_alignment", kInHalo);
}

}  // namespace wefft
