// The order in which a rank serves its peers. If all began with the same one, they would queue for its links.
#pragma once

#include <algorithm>
#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// The item with which `rank` begins: that of the next higher rank, going round. `peer` names an item's rank.
template <class Items, class Peer>
auto first_turn(Items& items, Peer peer, int rank) {
  const auto next = std::ranges::find_if(
      items, [&](int other) { return other > rank; }, peer);
  const bool has_lower = std::ranges::any_of(
      items, [&](int other) { return other < rank; }, peer);
  if (next != items.end() && has_lower) return next;
  if (items.empty()) return items.end();
  // Ranks that are outside the group which they serve would all find the same one.
  if (!contains(items, rank, peer)) return items.begin() + rank % count(items);
  return next != items.end() ? next : std::ranges::min_element(items, {}, peer);
}

inline std::vector<Message> in_turns(std::vector<Message> sends, int rank) {
  std::rotate(sends.begin(), first_turn(sends, &Message::peer, rank), sends.end());
  return sends;
}

}  // namespace wefft
