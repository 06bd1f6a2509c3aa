#include "planner/streaming/streaming_placement.hpp"

#include <algorithm>
#include <array>

#include "planner/problem/dimensions.hpp"
#include "planner/streaming/tiles.hpp"

namespace wefft {
namespace {

struct Option {
  DistributedArray array;
  Buffer buffer;
  /// Two arrays are alive at a time, so the scratch and the GPUs have two.
  int side = 0;
  /// Of the best chain that ends here: its bytes outside the caller's arrays, and its option before this.
  std::optional<Index> cost = {};
  int previous = 0;
};

DistributedArray spread(DistributedArray array, int gpus) {
  const auto long_enough = std::ranges::find_if(array.order, [&](int dim) { return array.shape[dim] >= 2 * gpus; });
  if (gpus > 1) array.distribution[long_enough != array.order.end() ? *long_enough : array.order.front()] = {gpus, 1};
  return array;
}

std::vector<Option> options_for(const DistributedArray& array, const Schedule& whole, int resident_on) {
  if (resident_on > 0)
    return {{spread(array, resident_on), Buffer::workspace, 0}, {spread(array, resident_on), Buffer::workspace, 1}};
  std::vector<Option> options;
  const bool has_gaps = whole.arrays.front().has_gaps() || whole.arrays.back().has_gaps();
  const auto offer = [&](const DistributedArray& callers, Buffer buffer, Index bytes) {
    if (callers.shape == array.shape && callers.element == array.element && callers.order == array.order) {
      options.push_back({callers, buffer});
    } else if (!has_gaps && array.most_bytes() <= bytes) {
      options.push_back({array, buffer});
    }
  };
  offer(whole.arrays.back(), Buffer::target, whole.in_place ? whole.source_bytes(0) : whole.arrays.back().bytes(0));
  if (whole.may_overwrite_source)
    offer(whole.arrays.front(), whole.in_place ? Buffer::target : Buffer::source, whole.source_bytes(0));
  options.push_back({array, Buffer::scratch, 0});
  options.push_back({array, Buffer::scratch, 1});
  return options;
}

// In one buffer, each tile must return to the lines that it came from.
bool can_follow(const Option& from, const Option& to, const Round& round) {
  if (from.buffer != to.buffer || from.side != to.side) return true;
  const Extents extents = round.extents();
  if (std::ranges::all_of(round.cut_dims, [&](int dim) { return extents[dim] == 1; })) return true;
  const bool halves = from.array.element != to.array.element;
  return same_addresses(from.array, to.array, halves ? Dimensions(round.problem).real_dim.value() : -1);
}

HostPlaces places_of(const std::vector<const Option*>& chain) {
  std::array<Index, 2> room{};
  HostPlaces found;
  for (const Option* option : chain) {
    if (option->buffer == Buffer::source || option->buffer == Buffer::target) continue;
    room[option->side] = std::max(room[option->side], round_up(option->array.most_bytes(), kTileAlignment));
    (option->buffer == Buffer::scratch ? found.scratch_bytes : found.resident_bytes) = room[0] + room[1];
  }
  for (const Option* option : chain) {
    found.arrays.push_back(option->array);
    found.places.push_back({option->buffer, option->side * room[0]});
  }
  return found;
}

}  // namespace

std::optional<HostPlaces> place_between_rounds(const Schedule& whole, const std::vector<Round>& rounds,
                                               int resident_on) {
  std::vector<std::vector<Option>> options{
      {{whole.arrays.front(), whole.in_place ? Buffer::target : Buffer::source, 0, 0}}};
  for (const Round& round : rounds) {
    std::vector<Option> next = &round == &rounds.back() ? std::vector<Option>{{whole.arrays.back(), Buffer::target}}
                                                        : options_for(round.to, whole, resident_on);
    for (Option& to : next) {
      const bool is_callers = to.buffer == Buffer::source || to.buffer == Buffer::target;
      for (int index = 0; index < count(options.back()); ++index) {
        const Option& from = options.back()[index];
        if (!from.cost || !can_follow(from, to, round)) continue;
        const Index cost = *from.cost + (is_callers ? 0 : (1 + to.side) * to.array.most_bytes());
        if (to.cost && *to.cost <= cost) continue;
        to.cost = cost;
        to.previous = index;
      }
    }
    options.push_back(std::move(next));
  }
  if (!options.back().front().cost) return {};
  std::vector<const Option*> chain(options.size());
  for (int array = count(options) - 1, index = 0; array >= 0; index = chain[array--]->previous)
    chain[array] = &options[array][index];
  return places_of(chain);
}

}  // namespace wefft
