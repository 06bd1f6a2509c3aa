#include "planner/model/variations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "planner/ir/brick_model.hpp"
#include "planner/ir/tile_model.hpp"
#include "planner/lower/process_grid.hpp"
#include "planner/passes/factors.hpp"
#include "planner/passes/slices.hpp"
#include "planner/passes/tiling.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/workspace_search.hpp"

namespace wefft {
namespace {

Engine fixed_engine(const Choices& fixed, int axis) {
  if (fixed.engines.empty()) return Engine::automatic;
  return fixed.engines.size() == 1 || axis >= count(fixed.engines) ? fixed.engines.front() : fixed.engines[axis];
}

// Gives the local transforms with their default orders.
std::vector<LocalTransform> locals_of(const Blueprint& plan) {
  const Route route = route_of(plan.problem, plan.machine, plan.choices);
  return local_transforms_of(route.transform, route.phases, plan.choices.engines);
}

class StructureVarier {
 public:
  StructureVarier(const Blueprint& plan, const Choices& fixed) : plan_(plan), fixed_(fixed) {}

  std::vector<Blueprint> all() && {
    if (is_halo(plan_.problem)) {
      vary_links();
      return std::move(found_);
    }
    vary_grid();
    vary_engines();
    vary_factors();
    vary_links();
    vary_planes();
    vary_orders();
    if (!plan_.problem.pipeline.empty()) vary_pipeline();
    for (int bytes : {1, 32, 128}) {
      if (!fixed_.row_alignment && bytes != plan_.choices.row_alignment)
        add([&](Choices& choices) { choices.row_alignment = bytes; });
    }
    return std::move(found_);
  }

 private:
  // Tiles that were tuned stay if they can, so that the change alone is compared.
  template <class Change>
  void add(Change change) {
    Choices choices = plan_.choices;
    // A plan that keeps to the default limit goes on doing so.
    const std::optional<Index> usual = default_workspace_limit(plan_);
    choices.workspace_limit =
        fixed_.workspace_limit || plan_.workspace_bytes() > usual ? fixed_.workspace_limit : usual;
    if (choices.workspace_limit) {
      choices.ring = fixed_.ring;
      choices.reversal = fixed_.reversal;
    }
    change(choices);
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        found_.push_back(make_blueprint(plan_.problem, plan_.machine, choices));
        return;
      } catch (const BadRequest&) {
        reopen_kernels(choices);
      } catch (const Unsupported&) {
        return;
      }
    }
  }

  void reopen_kernels(Choices& choices) const {
    choices.tiles = fixed_.tiles;
    choices.factors = fixed_.factors;
  }

  // Opens the choices that cannot stay once a change makes other local transforms.
  void reopen(Choices& choices) const {
    choices.orders = fixed_.orders;
    reopen_kernels(choices);
    choices.plane_lead = fixed_.plane_lead;
    choices.hoist = fixed_.hoist;
  }

  void vary_grid() {
    if (plan_.problem.decomposition.scheme != Scheme::automatic || !fixed_.grid.empty() || plan_.problem.sphere) return;
    // Ghosts belong to their blocks, so other grids would give a halo's stages other values.
    if (has_stage(plan_.problem, Ghosts::add) || has_stage(plan_.problem, Ghosts::fill)) return;
    for (const std::vector<int>& grid : possible_grids(count(plan_.problem.shape), plan_.machine.ranks)) {
      if (grid == plan_.choices.grid) continue;
      add([&](Choices& choices) {
        reopen(choices);
        choices.grid = grid;
        choices.transport = fixed_.transport;
        choices.chunks = fixed_.chunks;
      });
    }
  }

  void vary_engines() {
    const int axes = count(plan_.choices.engines);
    for (Engine engine : {Engine::automatic, Engine::cufft}) {
      // Each axis changes alone, and then all do.
      for (int only = 0; only <= axes; ++only) {
        std::vector<Engine> engines = plan_.choices.engines;
        for (int axis = 0; axis < axes; ++axis) {
          if ((only == axes || only == axis) && fixed_engine(fixed_, axis) == Engine::automatic) engines[axis] = engine;
        }
        if (engines == plan_.choices.engines) continue;
        add([&](Choices& choices) {
          reopen(choices);
          choices.engines = engines;
        });
      }
    }
  }

  void vary_factors() {
    Choices open = plan_.choices;
    reopen_kernels(open);
    open.plane_lead = fixed_.plane_lead;
    std::vector<std::pair<std::string, Factoring>> others;
    Schedule before;
    const auto observe = [&](std::string_view pass, const Schedule& schedule) {
      if (pass == "choose_factors")
        std::ranges::move(other_factors(before, plan_.machine.gpu, open), std::back_inserter(others));
      before = schedule;
    };
    make_blueprint(plan_.problem, plan_.machine, open, {.observe = observe});
    // Outer legs tie the kernels of two transforms together.
    const bool has_outer_legs = std::ranges::any_of(plan_.schedules.front().nodes, [](const Node& node) {
      return node.has_operators() && node.in_body<Apply>()->outer;
    });
    for (const auto& other : others) {
      const auto own = plan_.choices.factors.find(other.first);
      if (own == plan_.choices.factors.end() ? other.second.empty() : own->second == other.second) continue;
      add([&](Choices& choices) {
        std::erase_if(choices.tiles, [&](const auto& tile) {
          return (has_outer_legs || tile.first.starts_with(other.first + ".")) && !fixed_.tiles.contains(tile.first);
        });
        choices.factors[other.first] = other.second;
        if (choices.plane_lead == 0) choices.plane_lead = fixed_.plane_lead;
      });
    }
  }

  void vary_links() {
    // A caller who left the transport open may capture the plan, which MPI messages would forbid.
    const bool has_mpi = sends_over_mpi(plan_.choices.transport);
    for (Transport transport : {Transport::automatic, Transport::nccl, Transport::copy, Transport::mpi}) {
      if (fixed_.transport != Transport::automatic || (transport == Transport::mpi && !has_mpi)) continue;
      add([&](Choices& choices) {
        choices.transport = transport;
        choices.chunks = fixed_.chunks;
      });
    }
    const Machine& machine = plan_.machine;
    const bool has_link = plan_.choices.transport != Transport::peer || machine.has_several_gpus();
    for (int chunks : {1, 2, 4, 8, 16, 32}) {
      if (fixed_.chunks || is_halo(plan_.problem) || !has_link) break;
      add([&](Choices& choices) {
        // Kernels that store into peers are others if they take parts.
        if (plan_.choices.transport == Transport::peer && (chunks == 1) != (choices.chunks == 1)) reopen(choices);
        choices.chunks = chunks;
      });
    }
  }

  void vary_pipeline() {
    if (!fixed_.fusion) {
      add([&](Choices& choices) {
        reopen_kernels(choices);
        choices.fusion = choices.fusion != true;
      });
    }
    const int own = plan_.choices.slices.value_or(1);
    for (int slices : own > 1 ? std::set{1, own / 2, 2 * own, 4 * own} : std::set{4, 16, 64}) {
      if (!fixed_.slices) add([&](Choices& choices) { choices.slices = std::min(slices, kMostSlices); });
    }
  }

  void vary_planes() {
    if (fixed_.plane_lead) return;
    const int lead = plan_.choices.plane_lead.value_or(0);
    for (int other : lead > 0 ? std::set{0, (lead + 1) / 2, (3 * lead + 2) / 4, (3 * lead + 1) / 2, 2 * lead}
                              : std::set{2, 4, 8, 16}) {
      add([&](Choices& choices) {
        if (other == 0 || lead == 0) reopen_kernels(choices);
        choices.plane_lead = other;
      });
    }
  }

  // Each local transform's own axis goes to each place in memory.
  void vary_orders() {
    if (!fixed_.orders.empty()) return;
    const std::vector<LocalTransform> locals = locals_of(plan_);
    for (int local = 0; local < count(locals); ++local) {
      const int dim = locals[local].dims.back();
      for (int place = 1; place < count(locals[local].order); ++place) {
        Order order = plan_.choices.orders[local];
        std::erase(order, dim);
        order.insert(order.begin() + place, dim);
        if (order == plan_.choices.orders[local]) continue;
        add([&](Choices& choices) {
          choices.orders[local] = order;
          reopen_kernels(choices);
        });
      }
    }
  }

  const Blueprint& plan_;
  const Choices& fixed_;
  std::vector<Blueprint> found_;
};

// The model ranks near twins together, and it is least sure of the shape of a block.
std::vector<Tile> varied_tiles(const Sweep& sweep, const Gpu& gpu, const Choices& fixed) {
  if (const auto given = fixed.tiles.find(tile_key(sweep.body)); given != fixed.tiles.end()) return {given->second};
  constexpr int kPlacesForEachTwin = 12;
  std::map<std::array<int, 5>, int> twins;
  std::multimap<int, Tile> by_place;
  int rank = 0;
  for (Tile& tile : has_legs(sweep.body) ? ranked_tiles(brick_of(sweep), gpu) : ranked_tiles(lines_of(sweep), gpu)) {
    const int earlier = twins[{tile.lines, tile.threads_per_line, tile.vector_width, tile.fields, tile.blocks}]++;
    const int place = rank + earlier * kPlacesForEachTwin;
    if (earlier == 0) ++rank;
    by_place.emplace(place, tile);
    // With fewer blocks, the compiler has more registers than the model thought it needs.
    if (--tile.resident_blocks > 0) by_place.emplace(place + kPlacesForEachTwin / 2, tile);
  }
  return in_order(std::move(by_place));
}

std::vector<KernelTiles> varied_pairs(const std::vector<Sweep>& sweeps, const Gpu& gpu, const Choices& fixed) {
  constexpr int kMostOfEach = 80;
  const std::array lines{lines_of(sweeps[0]), lines_of(sweeps[1])};
  const std::array lists{varied_tiles(sweeps[0], gpu, fixed), varied_tiles(sweeps[1], gpu, fixed)};
  std::multimap<double, KernelTiles> by_cost;
  for (int a = 0; a < std::min(kMostOfEach, count(lists[0])); ++a) {
    for (int b = 0; b < std::min(kMostOfEach, count(lists[1])); ++b) {
      const std::array tiles{lists[0][a], lists[1][b]};
      if (tiles[0].threads() != tiles[1].threads()) continue;
      constexpr double kCostOfAPlace = 0.002;
      by_cost.emplace(plane_cost(lines, tiles, gpu) + kCostOfAPlace * (a + b),
                      KernelTiles{{tile_key(lines[0].transform), tiles[0]}, {tile_key(lines[1].transform), tiles[1]}});
    }
  }
  return in_order(std::move(by_cost));
}

}  // namespace

bool respects(const Choices& other, const Choices& fixed) {
  const auto kept = [](const auto& asked, const auto& given) {
    return asked == std::decay_t<decltype(asked)>{} || asked == given;
  };
  for (int axis = 0; axis < std::max(count(other.engines), count(fixed.engines)); ++axis) {
    if (!kept(fixed_engine(fixed, axis), fixed_engine(other, axis))) return false;
  }
  for (const auto& [key, tile] : fixed.tiles) {
    if (!other.tiles.contains(key) || other.tiles.at(key) != tile) return false;
  }
  for (const auto& [key, factoring] : fixed.factors) {
    if (other.factors.contains(key) ? other.factors.at(key) != factoring : !factoring.empty()) return false;
  }
  return kept(fixed.grid, other.grid) && kept(fixed.transport, other.transport) && kept(fixed.orders, other.orders) &&
         kept(fixed.row_alignment, other.row_alignment) && kept(fixed.plane_lead, other.plane_lead) &&
         kept(fixed.chunks, other.chunks) && kept(fixed.fusion, other.fusion) && kept(fixed.slices, other.slices) &&
         kept(fixed.ring, other.ring) && (!fixed.hoist || *fixed.hoist == other.hoist.value_or(false)) &&
         kept(fixed.reversal, other.reversal);
}

std::vector<Blueprint> vary_structure(const Blueprint& plan, const Choices& fixed) {
  return StructureVarier(plan, fixed).all();
}

std::string kernel_key(const Step& step) {
  std::string key;
  const auto* kernel = std::get_if<KernelStep>(&step.work);
  for (int index = 0; kernel != nullptr && index < count(kernel->sweeps); ++index) {
    const std::string own = tile_key(kernel->sweeps[index].body);
    if (!own.empty()) key += (index == 0 ? "" : "+") + own;
  }
  return key;
}

std::map<std::string, std::vector<KernelTiles>> vary_tiles(const Blueprint& plan, const Choices& fixed) {
  std::map<std::string, std::vector<KernelTiles>> options;
  for (Direction direction : directions_of(plan.problem)) {
    for (const Step& step : make_program(plan, direction, 0).steps) {
      const std::string key = kernel_key(step);
      if (key.empty() || options.contains(key)) continue;
      const std::vector<Sweep>& sweeps = std::get<KernelStep>(step.work).sweeps;
      std::vector<KernelTiles>& list = options[key];
      if (sweeps.size() > 1) {
        list = varied_pairs(sweeps, plan.machine.gpu, fixed);
      } else {
        for (Tile& tile : varied_tiles(sweeps[0], plan.machine.gpu, fixed)) list.push_back({{key, std::move(tile)}});
      }
      std::erase_if(list, [&](const KernelTiles& tiles) { return respects(plan.choices, {.tiles = tiles}); });
    }
  }
  return options;
}

std::string describe_change(const Blueprint& plan, const Choices& usual) {
  const Choices& choices = plan.choices;
  std::vector<std::string> parts;
  if (choices.grid != usual.grid) parts.push_back("grid " + shape_text(choices.grid));
  if (choices.transport != usual.transport) parts.emplace_back(name_of(choices.transport));
  if (choices.engines.size() != usual.engines.size())
    parts.emplace_back(choices.engines.size() > 1 ? "folded" : "whole");
  for (int axis = 0; axis < count(choices.engines); ++axis) {
    if (choices.engines[axis] != fixed_engine(usual, axis))
      parts.push_back(fmt::format("axis {} {}", axis, name_of(choices.engines[axis])));
  }
  const bool same_locals = choices.grid == usual.grid && choices.engines == usual.engines;
  const std::vector<LocalTransform> locals = is_halo(plan.problem) ? std::vector<LocalTransform>{} : locals_of(plan);
  for (int local = 0; local < count(locals); ++local) {
    if (choices.orders[local] != (same_locals ? usual.orders[local] : locals[local].order))
      parts.push_back(fmt::format("transform {} in order {}", local, fmt::join(choices.orders[local], "")));
  }
  if (same_locals && choices.factors != usual.factors) parts.emplace_back("other factors");
  if (choices.chunks != usual.chunks) parts.push_back(fmt::format("{} chunks", choices.chunks.value_or(1)));
  if (choices.fusion != usual.fusion)
    parts.emplace_back(choices.fusion == true ? "operators joined" : "operators apart");
  if (choices.slices != usual.slices) parts.push_back(fmt::format("{} slices", choices.slices.value_or(1)));
  if (choices.ring != usual.ring) parts.push_back(fmt::format("ring of 1/{}", choices.ring.value_or(1)));
  if (choices.plane_lead != usual.plane_lead)
    parts.push_back(fmt::format("plane lead {}", choices.plane_lead.value_or(0)));
  if (choices.row_alignment != usual.row_alignment)
    parts.push_back(fmt::format("rows aligned to {}", choices.row_alignment.value_or(1)));
  if (parts.empty()) return choices.tiles == usual.tiles ? "default" : "other tiles";
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace wefft
