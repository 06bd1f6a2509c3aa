#include "planner/ir/halo_schedule.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/planner.hpp"
#include "planner/problem/halo_problem.hpp"

namespace wefft {
namespace {

// Each is an argument of the kernel. Two sizes, which suit three axes and four, let most plans share their kernels.
int filled_arrays_for(Index neighbours) { return neighbours < 32 ? 32 : neighbours < 128 ? 128 : 1; }

// A rank plans each of its contacts, and looks through those of each neighbour for its place in that one's inbox.
void require_plannable(const ContactBounds& bounds) {
  constexpr Index kMostContacts = Index{1} << 15;
  constexpr Index kMostOfNeighbours = Index{1} << 23;
  if (bounds.contacts <= kMostContacts && bounds.contacts * bounds.neighbours <= kMostOfNeighbours) return;
  fail<BadRequest>(
      "a rank's ghosts fall into up to {} pieces of {} other ranks; the limits are {} pieces, and 2^23 for the pieces "
      "times the ranks. Make the halo narrower, or the blocks larger",
      bounds.contacts, bounds.neighbours, kMostContacts);
}

// It stops at the first pair of each kind, which on usual machines are among the first ranks.
Pairs find_pairs(const Neighbourhood& halo, const Groups& peers, int ranks) {
  Pairs pairs;
  const auto find_neighbour = [&](int rank, bool is_peer) -> std::optional<int> {
    for (int neighbour : halo.neighbours_of(rank)) {
      if (peers.joins(rank, neighbour) == is_peer) return neighbour;
    }
    return {};
  };
  for (int rank = peers.first_outsider(ranks); rank < ranks && !pairs.apart; ++rank) {
    if (const std::optional<int> other = find_neighbour(rank, false)) pairs.apart = std::minmax(rank, *other);
  }
  for (int rank = 0; rank < ranks && !pairs.has_peers; ++rank) {
    pairs.has_peers = peers.leader(rank) != rank && find_neighbour(rank, true);
  }
  return pairs;
}

}  // namespace

void plan_halo(Blueprint& blueprint) {
  Problem& problem = blueprint.problem;
  const Machine& machine = blueprint.machine;
  problem.in_place = true;
  if (!problem.input.blocks.empty()) blueprint.notes.emplace_back("the boxes are the caller's, and not the grid's");
  if (directions_of(problem).size() == 1) blueprint.notes.emplace_back("these elements cannot be added going backward");

  const Neighbourhood neighbourhood(problem, blueprint.choices.grid);
  const DistributedArray& array = neighbourhood.array;
  const ContactBounds bounds = neighbourhood.bounds();
  require_plannable(bounds);
  Transport& transport = blueprint.choices.transport;
  const Pairs pairs =
      bounds.neighbours == 0 ? Pairs{} : find_pairs(neighbourhood, links_of(machine, transport).peers, machine.ranks);
  transport = settle_transport(machine, pairs, transport);

  for (Direction direction : {Direction::forward, Direction::backward}) {
    // Elements that cannot be added never go backward, but a plan has two halves.
    const bool fills = direction == Direction::forward || directions_of(problem).size() == 1;
    HaloSchedule halo{.neighbourhood = neighbourhood,
                      .wire = array.element.narrowed(problem.wire),
                      .has_peers = pairs.has_peers,
                      .has_link = pairs.apart.has_value(),
                      .alignment = problem.element_bytes != 0 ? 2 : Element{problem.precision, false}.bytes(),
                      .largest_block_bytes = array.most_bytes()};
    if (fills && halo.has_peers && machine.shares_graph() && halo.wire == array.element) {
      halo.filled_arrays = filled_arrays_for(bounds.neighbours);
    }
    const auto room_for = [&](Index points) {
      return round_up(points + bounds.neighbours * (halo.run_multiple() - 1), halo.run_multiple());
    };
    if (halo.has_inbox()) halo.inbox_size = room_for(fills ? bounds.held : bounds.served);
    if (halo.has_link) halo.outbox_size = room_for(fills ? bounds.served : bounds.held);

    Schedule& schedule = blueprint.schedules[static_cast<int>(direction)];
    schedule.direction = fills ? Direction::forward : direction;
    schedule.in_place = schedule.may_overwrite_source = true;
    schedule.shares_graph = machine.shares_graph();
    schedule.links = links_of(machine, transport);
    schedule.arrays = {array, array};
    schedule.workspace_bytes = (halo.inbox_size + halo.outbox_size) * halo.wire.bytes();
    schedule.halo = std::move(halo);
  }
}

}  // namespace wefft
