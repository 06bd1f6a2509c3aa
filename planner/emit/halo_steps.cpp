#include "planner/emit/halo_steps.hpp"

#include <algorithm>

#include "planner/emit/ordered_sums.hpp"
#include "planner/emit/turns.hpp"

namespace wefft {
namespace {

// The elements of an inbox or an outbox, as a box.
Box flat_box(Index size) { return {{0, 0}, {1, size}}; }

int last_node_of_halo(const Schedule& schedule, int node) {
  while (schedule.values[schedule.nodes[node].outputs.front()].kind == ValueKind::messages) ++node;
  return node;
}

}  // namespace

HaloSteps::HaloSteps(const Schedule& schedule, LocalValues& values, int rank, int first)
    : schedule_(schedule),
      moves_(*schedule.nodes[first].as<MovesNode>()),
      halo_(*moves_.halo),
      array_(halo_.array),
      rank_(rank),
      fills_(moves_.fills),
      last_(last_node_of_halo(schedule, first)),
      form_{.element = array_.element,
            .wire = schedule.output(first).element,
            .lists = {},
            .alignment = moves_.alignment,
            .dims = count(array_.shape) - (array_.shape.front() == 1 ? 1 : 0),
            .most_elements = array_.most_bytes() / array_.element.bytes()},
      source_(values.number_of(schedule.nodes[first].inputs.front())),
      result_(values.number_of(schedule.nodes[last_].outputs.front())),
      incoming_(incoming_of(rank)),
      outgoing_(fills_ ? halo_.served_by(rank) : halo_.held_by(rank)),
      received_(runs_of(incoming_, rank, true)),
      sent_(runs_of(outgoing_, rank, false)) {
  for (int node = first; node < last_; ++node) {
    const bool is_outbox = schedule.nodes[node + 1].is_exchange();
    const int number = (is_outbox ? outbox_ : inbox_) = values.number_of(schedule.nodes[node].outputs.front());
    const Runs& runs = is_outbox ? sent_ : received_;
    Value& list = values.list[number];
    form_.lists.push_back(number);
    form_.most_elements = std::max(form_.most_elements, list.size);
    list.size = runs.empty() ? 0 : runs.rbegin()->second.offset + runs.rbegin()->second.size;
    list.box = flat_box(list.size);
    list.stored_by_peers = list.stored_by_peers && !moves_.fills_peers();
  }
  values.list[result_].stored_by_peers = moves_.fills_peers();
  values.list[result_].is_updated = true;
  Box& with_ghosts = values.list[fills_ ? result_ : source_].box;
  for (int dim = 0; dim < count(halo_.periods) && volume(with_ghosts) > 0; ++dim) {
    with_ghosts.lower[dim] -= halo_.widths.lower[dim];
    with_ghosts.extent[dim] += halo_.widths.both(dim);
  }
}

std::vector<Contact> HaloSteps::incoming_of(int rank) const {
  return fills_ ? halo_.held_by(rank) : halo_.served_by(rank);
}

// The runs in the inbox or the outbox of `rank`, by the other rank.
HaloSteps::Runs HaloSteps::runs_of(const std::vector<Contact>& contacts, int rank, bool of_inbox) const {
  Runs runs;
  Index end = 0;
  for (const Contact& contact : contacts) {
    const int other = of_inbox ? sender_of(contact) : receiver_of(contact);
    if (of_inbox ? is_direct(rank, other) : are_peers(rank, other)) continue;
    MessageRun& run = runs.try_emplace(other, MessageRun{round_up(end, message_multiple(form_.wire))}).first->second;
    run.size += volume(contact.ghosts);
    end = run.offset + run.size;
  }
  return runs;
}

// Gives a dense piece in the order of its holder's memory, and moves `offset` past it.
Piece HaloSteps::in_run(const Contact& contact, int rank, int value, Index& offset) const {
  return {contact.ghosts, rank, value, std::exchange(offset, offset + volume(contact.ghosts)),
          dense_strides(contact.ghosts.extent, order_by(array_.strides_of(contact.holder)))};
}

MoveStep HaloSteps::pack() const {
  MoveStep step{form_, {}};
  step.form.arrays = moves_.filled_arrays;
  if (moves_.has_peers) step.form.reach = outbox_ >= 0 ? Reach::bypass : Reach::stores;
  std::map<int, Index> next;
  for (const Contact& contact : outgoing_) {
    const int receiver = receiver_of(contact);
    const Piece source = array_.block(rank_, source_).part(fills_ ? contact.cells() : contact.ghosts);
    if (is_direct(rank_, receiver)) {
      // Going backward, a rank's own ghosts are added from where they are.
      if (fills_) step.moves.push_back({array_.block(receiver, result_).part(contact.ghosts), {source}});
      continue;
    }
    const bool is_peer = are_peers(rank_, receiver);
    if (!next.contains(receiver))
      next[receiver] = (is_peer ? runs_of(incoming_of(receiver), receiver, true).at(rank_) : sent_.at(receiver)).offset;
    step.moves.push_back(
        {in_run(contact, is_peer ? receiver : rank_, is_peer ? inbox_ : outbox_, next[receiver]), {source}});
  }
  return step;
}

ExchangeStep HaloSteps::exchange() const {
  const auto messages = [&](const Runs& runs, int value) {
    std::vector<Message> list;
    for (const auto& [other, run] : runs) {
      if (!are_peers(rank_, other)) list.push_back({other, {flat_box(run.size), rank_, value, run.offset, {0, 1}}});
    }
    return list;
  };
  return {schedule_.links.link, in_turns(messages(sent_, outbox_), rank_), messages(received_, inbox_)};
}

MoveStep HaloSteps::unpack() const {
  MoveStep step{form_, {}};
  const Piece own = array_.block(rank_, source_);
  std::vector<Term> terms;
  Runs rest = received_;
  for (const Contact& contact : incoming_) {
    const int sender = sender_of(contact);
    if (fills_ && is_direct(rank_, sender)) continue;
    const Piece source =
        sender == rank_ ? own.part(contact.ghosts) : in_run(contact, rank_, inbox_, rest.at(sender).offset);
    if (fills_) {
      step.moves.push_back({array_.block(rank_, result_).part(contact.ghosts), {source}});
    } else {
      terms.push_back({contact.cells(), source});
    }
  }
  step.form.sums = !fills_;
  if (!fills_) step.moves = ordered_sums(own, terms, result_);
  return step;
}

// Only adding touches cells that the caller may be writing, so that alone is left to the finish.
HaloOutline HaloSteps::outline(int end_step) const {
  return {array_.block(rank_, source_),
          halo_.reaches(rank_),
          halo_.periods,
          fills_ ? end_step : end_step - 1,
          moves_.alignment,
          fills_,
          result_};
}

}  // namespace wefft
