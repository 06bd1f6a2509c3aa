#include "planner/workspace_search.hpp"

#include <algorithm>
#include <array>

#include "planner/base/fail.hpp"
#include "planner/passes/rings.hpp"
#include "planner/passes/slices.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// The slices of a smaller block would not fill a GPU.
constexpr Index kLeastLeanBlockBytes = Index{256} << 20;
constexpr Index kDefaultShare = 4;
constexpr std::array kRingShares{2, 3, 4, 5, 6, 8, 10, 12, 16, 24, kMostRingShare};

Index largest_block_bytes(const Blueprint& blueprint) {
  return std::max(blueprint.schedules[0].largest_block_bytes(), blueprint.schedules[1].largest_block_bytes());
}

// Each list goes from the fastest form to the leanest.
std::vector<std::vector<Choices>> leaner_forms(const Blueprint& usual, const Choices& fixed, Index limit) {
  std::vector<std::vector<Choices>> lists;
  const auto add = [&](std::optional<int> Choices::*key, const std::vector<int>& numbers, const Choices& others) {
    if (fixed.*key) return;
    lists.emplace_back();
    for (int number : numbers) lists.back().emplace_back(others).*key = number;
  };
  // A ring that is thicker than the limit is not worth planning.
  std::vector<int> shares;
  std::ranges::copy_if(kRingShares, std::back_inserter(shares), [&](int share) {
    return share == kMostRingShare || usual.schedules[0].source().most_bytes() / (share + 1) <= limit;
  });
  if (usual.machine.ranks > 1) add(&Choices::ring, shares, fixed);
  if (!fixed.reversal) {
    lists.push_back({fixed});
    lists.back().front().reversal = true;
  }
  // By default, slices serve only to spare a long axis its second array.
  if (!fixed.workspace_limit && std::ranges::none_of(usual.schedules.front().nodes, &Node::transforms_factor))
    return lists;

  Choices whole_exchanges = fixed;
  whole_exchanges.chunks = fixed.chunks.value_or(1);
  if (usual.choices.chunks > 1) add(&Choices::chunks, {1}, fixed);
  std::vector<int> slices;
  for (int most = 2; most <= kMostSlices; most *= 2) slices.push_back(most);
  add(&Choices::slices, slices, whole_exchanges);
  whole_exchanges.slices = fixed.slices.value_or(kMostSlices / 4);
  if (usual.machine.ranks > 1) add(&Choices::ring, shares, whole_exchanges);
  return lists;
}

// A caller who gives up the source is short of memory, so overlapping the stores into peers must cost none.
Blueprint usual_plan(Choices& choices, const std::function<Blueprint(const Choices&)>& plan) {
  Blueprint usual = plan(choices);
  if (choices.chunks || usual.choices.chunks == 1 || usual.choices.transport != Transport::peer ||
      !usual.schedules.front().may_overwrite_source)
    return usual;
  Choices whole = choices;
  whole.chunks = 1;
  Blueprint plain = plan(whole);
  if (plain.workspace_bytes() >= usual.workspace_bytes()) return usual;
  choices = whole;
  return plain;
}

std::size_t nodes_of(const Blueprint& blueprint) {
  return blueprint.schedules[0].nodes.size() + blueprint.schedules[1].nodes.size();
}

}  // namespace

std::optional<Index> default_workspace_limit(const Blueprint& blueprint) {
  const Index block = largest_block_bytes(blueprint);
  const bool is_lean = blueprint.problem.in_place && !is_halo(blueprint.problem) && block >= kLeastLeanBlockBytes;
  return is_lean ? std::optional(block / kDefaultShare) : std::nullopt;
}

Blueprint fastest_within_limit(Choices& choices, Index library_bytes,
                               const std::function<Blueprint(const Choices&)>& plan) {
  const Choices fixed = choices;
  Blueprint usual = usual_plan(choices, plan);
  const std::optional<Index> limit = fixed.workspace_limit ? fixed.workspace_limit : default_workspace_limit(usual);
  Index least = usual.workspace_bytes() + library_bytes;
  if (!limit || least <= *limit) return usual;

  std::optional<Blueprint> best;
  for (const std::vector<Choices>& list : leaner_forms(usual, fixed, *limit)) {
    for (const Choices& form : list) {
      Blueprint lean;
      try {
        lean = plan(form);
      } catch (const BadRequest&) {
        continue;  // the kernels that the caller has fixed cannot take these parts
      }
      least = std::min(least, lean.workspace_bytes() + library_bytes);
      if (lean.workspace_bytes() + library_bytes > *limit) continue;
      if (!best || nodes_of(lean) < nodes_of(*best)) {
        best = std::move(lean);
        choices = form;
      }
      break;
    }
  }
  if (!best && !fixed.workspace_limit) return usual;
  if (!best) {
    fail<OverLimit>("the workspace limit is {} bytes, and the plan needs at least {} ({}); raise it, or use more ranks",
                    *limit, least, readable_bytes(least));
  }
  best->notes = usual.notes;
  best->notes.push_back(
      fmt::format("the plan takes a leaner form, which cuts its workspace from {} to {}{}",

                  readable_bytes(usual.workspace_bytes()), readable_bytes(best->workspace_bytes()),
                  fixed.workspace_limit ? "" : ", as large plans in place do; a higher workspace limit may be faster"));
  return std::move(*best);
}

}  // namespace wefft
