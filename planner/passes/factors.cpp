#include "planner/passes/factors.hpp"

#include <algorithm>
#include <limits>

#include "planner/base/fail.hpp"
#include "planner/ir/radices.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/local_runs.hpp"
#include "planner/passes/outer_legs.hpp"
#include "planner/passes/tiling.hpp"

namespace wefft {
namespace {

bool is_whole_axis(const FactorKernel& kernel) {
  return kernel.legs.axes.size() == 1 && !kernel.legs.axes.front().transform->factor;
}

// Lists the schedules with the run factored in each way that the model likes, and that takes no more workspace than
// its whole axes. An axis that cannot be whole may take more, unless the plan is in place. If there is none, it lists
// those that can be placed at all.
std::vector<Schedule> factored(const Schedule& whole, int first, const Gpu& gpu, const Choices& choices, int most) {
  const LocalRun run = run_at(whole, first, gpu, choices, true);
  std::vector<Schedule> lean;
  std::vector<Schedule> others;
  std::optional<Index> memory;
  const auto fits = [&](const LocalAxis& axis) { return fits_block(*axis.body.transform, run.precision, gpu); };
  const bool may_grow = !whole.in_place && !std::ranges::all_of(run.axes, fits);
  for (bool in_place : {false, true}) {
    for (const auto& [cost, factoring] : ranked_factorings(run, gpu, in_place)) {
      const std::vector<FactorKernel> kernels = kernels_of(run, factoring, gpu);
      Schedule schedule = with_kernels(whole, first, run, kernels);
      const bool is_whole = std::ranges::all_of(kernels, is_whole_axis);
      if (!is_whole && !can_place(schedule)) continue;
      if (!is_whole && !memory) memory = may_grow ? std::numeric_limits<Index>::max() : least_memory(whole);
      (is_whole || least_memory(schedule) <= memory ? lean : others).push_back(std::move(schedule));
      if (count(lean) == most) return lean;
      // The next best would mostly need the same second array.
      if (!in_place && lean.empty()) break;
    }
    if (!lean.empty()) return lean;
  }
  if (others.empty())
    fail<InternalError>("no buffers can hold the factors of axis {}", transform_at(whole, first).dim - 1);
  return others;
}

// The schedule's entries for `Choices::factors`. It has none for a transform whose axes are all whole.
std::map<std::string, Factoring> factors_of(const Schedule& schedule) {
  std::map<std::string, Factoring> all;
  for (int index = 0; index < count(schedule.nodes); index += 1 + mirrored_kernels(schedule, index)) {
    const Node& node = schedule.nodes[index];
    if (node.as<KernelNode>() == nullptr || !has_factors(node.as<KernelNode>()->body)) continue;
    if (const auto& factor = node.generated_transform()->factor; factor && factor->stays) continue;
    std::vector<AxisFactor>& kernel = all[direction_key(*node.generated_transform())].emplace_back();
    for (const Transform& transform : transforms_of(node.as<KernelNode>()->body))
      kernel.push_back({transform.dim - 1, transform.length});
  }
  return all;
}

}  // namespace

void choose_factors(Schedule& schedule, const Gpu& gpu, Choices& choices) {
  const std::vector<int> settled = join_outer_legs(schedule, gpu, choices);
  // Going from the last run to the first leaves the numbers of the nodes that are still to do.
  std::vector<int> firsts;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    if (!has_lone_transform(schedule, node) || contains(settled, node)) continue;
    firsts.insert(firsts.begin(), node);
    node += run_length(schedule, node) - 1;
  }
  for (int first : firsts) {
    const auto given = choices.factors.find(direction_key(transform_at(schedule, first)));
    if (given == choices.factors.end()) {
      schedule = std::move(factored(schedule, first, gpu, choices, 1).front());
      continue;
    }
    const LocalRun run = run_at(schedule, first, gpu, choices, false);
    schedule = with_kernels(schedule, first, run, kernels_of(run, completed(run, given->second), gpu));
    if (!can_place(schedule)) fail<BadRequest>("the choices' factors for '{}' need too many buffers", given->first);
  }
  choices.factors.merge(factors_of(schedule));
}

std::vector<std::pair<std::string, Factoring>> other_factors(const Schedule& schedule, const Gpu& gpu,
                                                             const Choices& fixed) {
  constexpr int kMostOthers = 6;
  std::vector<std::pair<std::string, Factoring>> others;
  // A transform that mirrors another has no factors of its own.
  Schedule joined = schedule;
  join_outer_legs(joined, gpu, fixed);
  const auto is_open = [&](const std::string& key) {
    return !fixed.factors.contains(key) && std::ranges::none_of(joined.nodes, [&](const Node& node) {
      const auto* apply = node.in_body<Apply>();
      return apply != nullptr && apply->outer && direction_key(apply->after->transform.value()) == key;
    });
  };
  for (int node = 0; node < count(schedule.nodes); ++node) {
    if (!has_lone_transform(schedule, node)) continue;
    const std::string key = direction_key(transform_at(schedule, node));
    for (Schedule& other : is_open(key) ? factored(schedule, node, gpu, fixed, kMostOthers) : std::vector<Schedule>{}) {
      // The other runs of this transform get the model's choice.
      const int end = node + run_length(schedule, node) + count(other.nodes) - count(schedule.nodes);
      Choices choices = fixed;
      for (int own = node; own < end; ++own) {
        if (has_lone_transform(other, own)) choices.tiles[tile_key(transform_at(other, own))] = {};
      }
      choose_factors(other, gpu, choices);
      others.emplace_back(key, choices.factors[key]);
    }
    node += run_length(schedule, node) - 1;
  }
  return others;
}

}  // namespace wefft
