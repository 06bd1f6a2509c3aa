#include "planner/lower/halo_lowering.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/lower/phases.hpp"
#include "planner/lower/schedule_builder.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

// Each array is an argument of the kernel. Two sizes, which suit three axes and four, let most plans share their
// kernels.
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

void append_halo(ScheduleBuilder& builder, const Halo& settings, Ghosts action, const Problem& problem, int ranks) {
  Schedule& schedule = builder.schedule;
  const int array = builder.current_value();
  const auto halo = std::make_shared<const Neighbourhood>(builder.current(), settings);
  const ContactBounds bounds = halo->bounds();
  require_plannable(bounds);
  const Pairs pairs = bounds.neighbours == 0 ? Pairs{} : find_pairs(*halo, schedule.links.peers, ranks);
  const Element wire = halo->array.element.narrowed(problem.wire);
  const auto append_messages = [&](decltype(Node::work) work, Index points) {
    const Index multiple = message_multiple(wire);
    const Index room = round_up(points + bounds.neighbours * (multiple - 1), multiple);
    builder.append(std::move(work), on_each_rank(wire, room, ranks));
    schedule.values.back().kind = ValueKind::messages;
  };
  MovesNode moves{.halo = halo,
                  .fills = action == Ghosts::fill,
                  .has_peers = pairs.has_peers,
                  .alignment = problem.element_bytes != 0 ? 2 : Element{problem.precision, false}.bytes()};
  // A peer that runs a pipeline may still be using its array.
  if (moves.fills && pairs.has_peers && schedule.shares_graph && wire == halo->array.element && is_halo(problem))
    moves.filled_arrays = filled_arrays_for(bounds.neighbours);
  append_messages(moves, moves.fills ? bounds.served : bounds.held);
  append_messages(ExchangeNode{pairs}, moves.fills ? bounds.held : bounds.served);
  moves.packs = false;
  builder.append(moves, halo->array).inputs.push_back(array);
}

std::vector<Schedule> lower_halo(const Problem& problem, const Machine& machine, const Choices& choices) {
  const DistributedArray array = Neighbourhood(problem, input_distribution(problem, choices.grid)).array;
  std::vector<Schedule> schedules;
  for (Direction direction : directions_of(problem)) {
    ScheduleBuilder builder(problem, machine, choices.transport, direction, array);
    append_halo(builder, *problem.halo, direction == Direction::forward ? Ghosts::fill : Ghosts::add, problem,
                machine.ranks);
    builder.end();
    schedules.push_back(std::move(builder.schedule));
  }
  return schedules;
}

}  // namespace wefft
