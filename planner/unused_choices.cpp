#include "planner/unused_choices.hpp"

#include "planner/base/fail.hpp"
#include "planner/passes/tiling.hpp"

namespace wefft {

void check_unused_choices(Blueprint& blueprint, const Choices& fixed) {
  const Problem& problem = blueprint.problem;
  const auto has = [&](auto is_wanted) {
    return std::ranges::any_of(blueprint.schedules,
                               [&](const Schedule& one) { return std::ranges::any_of(one.nodes, is_wanted); });
  };
  const auto note = [&](bool is_unused, std::string_view key, std::string_view reason) {
    if (is_unused) blueprint.notes.push_back(fmt::format("the choice '{}' has no effect: {}", key, reason));
  };
  note(fixed.slices > 1 && !has([](const Node& node) { return node.split.alive > 0; }), "slices",
       "slices would save no workspace");
  note(fixed.fusion.has_value() && problem.pipeline.empty() && problem.shape.size() > 1, "fusion",
       "the problem has no operators");
  note(fixed.plane_lead > 0 && !has(&Node::leads_planes), "plane_lead", "no two axes can share a plane kernel");
  note(fixed.chunks > 1 && !has([](const Node& node) { return node.is_exchange() && node.split.parts > 1; }), "chunks",
       "the plan has no messages that can be cut");
  if (problem.halo) {
    constexpr std::string_view kInHalo = "a halo transforms nothing";
    note(!fixed.engines.empty(), "engines", kInHalo);
    note(!fixed.orders.empty(), "orders", kInHalo);
    note(!fixed.tiles.empty(), "tiles", kInHalo);
    note(fixed.row_alignment > 1, "row_alignment", kInHalo);
    return;
  }
  for (const auto& entry : blueprint.choices.tiles) {
    const auto is_its = [&](const Node& node) {
      return node.generated_transform() != nullptr && tile_key(*node.generated_transform()) == entry.first;
    };
    if (has(is_its)) continue;
    fail<BadRequest>("the choices have a tile '{}', which is no generated axis; tiles are named like 'forward.0'",
                     entry.first);
  }
}

}  // namespace wefft
