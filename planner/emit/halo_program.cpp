// From a halo's schedule to the program of one rank.
#include <algorithm>
#include <map>

#include "planner/emit/ordered_sums.hpp"
#include "planner/emit/turns.hpp"
#include "planner/planner.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// Elements of an inbox or an outbox, as a box.
Box flat_box(Index size) { return {{0, 0}, {1, size}}; }

// All that one rank sends another, or receives from it.
struct MessageRun {
  Index offset = 0;
  Index size = 0;
};

class HaloWriter {
 public:
  HaloWriter(const Schedule& schedule, int rank)
      : schedule_(schedule),
        halo_(schedule.halo.value()),
        neighbourhood_(halo_.neighbourhood),
        array_(neighbourhood_.array),
        rank_(rank),
        fills_(schedule.direction == Direction::forward),
        incoming_(incoming_of(rank)),
        outgoing_(fills_ ? neighbourhood_.served_by(rank) : neighbourhood_.held_by(rank)),
        received_(runs_of(incoming_, rank, true)),
        sent_(runs_of(outgoing_, rank, false)) {}

  Program write(int ranks) && {
    program_.rank = rank_;
    program_.ranks = ranks;
    program_.direction = schedule_.direction;
    program_.shares_graph = schedule_.shares_graph;
    program_.may_overwrite_source = true;
    program_.source_bytes = program_.target_bytes = schedule_.source_bytes(rank_);
    program_.workspace_bytes = schedule_.workspace_bytes;
    program_.largest_block_bytes = halo_.largest_block_bytes;
    add_values();

    // Between processes, a rank's workspace may be another plan's until it has entered.
    if (halo_.has_peers && !schedule_.shares_graph) add_step("enter", SignalStep{});
    const int pack = count(program_.steps);
    if (fills_ || halo_.has_inbox()) add_pack();
    if (halo_.has_link) add_exchange();
    const int unpack = count(program_.steps);
    if (!fills_ || halo_.has_inbox()) add_unpack();
    if (halo_.has_inbox()) order_neighbours(pack, unpack);
    // Only adding touches cells that the caller may be writing.
    program_.halo = {in_array(rank_, kSource, array_.box(rank_)), neighbourhood_.reaches(rank_), neighbourhood_.periods,
                     fills_ ? count(program_.steps) : unpack};
    return std::move(program_);
  }

 private:
  static constexpr int kSource = 0;

  int sender_of(const Contact& contact) const { return fills_ ? contact.owner : contact.holder; }
  int receiver_of(const Contact& contact) const { return fills_ ? contact.holder : contact.owner; }
  bool are_peers(int a, int b) const { return schedule_.links.peers.joins(a, b); }
  bool is_direct(int a, int b) const { return a == b || (halo_.fills_peers() && are_peers(a, b)); }

  std::vector<Contact> incoming_of(int rank) const {
    return fills_ ? neighbourhood_.held_by(rank) : neighbourhood_.served_by(rank);
  }

  // By the other rank, in the inbox or the outbox of `rank`.
  std::map<int, MessageRun> runs_of(const std::vector<Contact>& contacts, int rank, bool of_inbox) const {
    std::map<int, MessageRun> runs;
    Index end = 0;
    for (const Contact& contact : contacts) {
      const int other = of_inbox ? sender_of(contact) : receiver_of(contact);
      if (of_inbox ? is_direct(rank, other) : are_peers(rank, other)) continue;
      MessageRun& run = runs.try_emplace(other, MessageRun{round_up(end, halo_.run_multiple())}).first->second;
      run.size += volume(contact.ghosts);
      end = run.offset + run.size;
    }
    return runs;
  }

  Piece in_array(int rank, int value, const Box& box) const {
    return Piece{array_.box(rank), rank, value, array_.offset_of(rank), array_.strides_of(rank)}.part(box);
  }

  // Dense, in the order of its holder's memory. Moves `offset` past it.
  Piece in_run(const Contact& contact, int rank, int value, Index& offset) const {
    const DistributedArray dense{.element = halo_.wire, .order = order_by(array_.strides_of(contact.holder))};
    Piece piece{contact.ghosts, rank, value, offset, dense.strides(contact.ghosts.extent)};
    offset += volume(contact.ghosts);
    return piece;
  }

  void add_values() {
    const Box own = array_.box(rank_);
    Box with_ghosts = own;
    for (int dim = 0; dim < count(own.lower) && volume(own) > 0; ++dim) {
      with_ghosts.lower[dim] -= neighbourhood_.widths[dim];
      with_ghosts.extent[dim] += 2 * neighbourhood_.widths[dim];
    }
    std::vector<Value>& values = program_.values;
    const auto add_list = [&](const char* name, const std::map<int, MessageRun>& runs, Index start, bool by_peers) {
      const Index size = runs.empty() ? 0 : runs.rbegin()->second.offset + runs.rbegin()->second.size;
      values.push_back(
          {name, halo_.wire, flat_box(size), size, Buffer::workspace, start * halo_.wire.bytes(), by_peers, true});
      return count(values) - 1;
    };
    values.push_back({"source", array_.element, fills_ ? own : with_ghosts, array_.size(rank_), Buffer::target});
    if (halo_.has_link) outbox_ = add_list("outbox", sent_, halo_.inbox_size, false);
    if (halo_.has_inbox()) inbox_ = add_list("inbox", received_, 0, halo_.has_peers && !halo_.fills_peers());
    result_ = count(values);
    values.push_back({"result", array_.element, fills_ ? with_ghosts : own, array_.size(rank_), Buffer::target, 0,
                      halo_.fills_peers()});
  }

  void add_step(std::string label, decltype(Step::work) work) {
    Step& step = program_.steps.emplace_back();
    step.label = std::move(label);
    step.work = std::move(work);
    if (program_.steps.size() > 1) step.after.push_back({rank_, count(program_.steps) - 2});
  }

  void add_kernel(const char* label, std::vector<Move> moves, bool packs) {
    MoveForm form{.element = array_.element,
                  .wire = halo_.has_inbox() ? halo_.wire : array_.element,
                  .lists = {},
                  .alignment = halo_.alignment,
                  .sums = !fills_ && !packs,
                  .dims = count(array_.shape) - (array_.shape.front() == 1 ? 1 : 0),
                  .arrays = packs ? halo_.filled_arrays : 1,
                  .most_elements = std::max(
                      {halo_.largest_block_bytes / array_.element.bytes(), halo_.inbox_size, halo_.outbox_size})};
    for (int list = kSource + 1; list < result_; ++list) form.lists.push_back(list);
    if (packs && halo_.has_peers) form.reach = halo_.has_link ? Reach::bypass : Reach::stores;
    add_step(label, MoveStep{form, std::move(moves)});
  }

  void add_pack() {
    std::vector<Move> moves;
    std::map<int, Index> next;
    for (const Contact& contact : outgoing_) {
      const int receiver = receiver_of(contact);
      const Piece source = in_array(rank_, kSource, fills_ ? contact.cells() : contact.ghosts);
      if (is_direct(rank_, receiver)) {
        // Going backward, a rank's own ghosts are added from where they are.
        if (fills_) moves.push_back({in_array(receiver, result_, contact.ghosts), {source}});
        continue;
      }
      const bool is_peer = are_peers(rank_, receiver);
      if (!next.contains(receiver)) {
        next[receiver] =
            (is_peer ? runs_of(incoming_of(receiver), receiver, true).at(rank_) : sent_.at(receiver)).offset;
      }
      moves.push_back(
          {in_run(contact, is_peer ? receiver : rank_, is_peer ? inbox_ : outbox_, next[receiver]), {source}});
    }
    add_kernel(halo_.has_inbox() ? "pack" : "fill", std::move(moves), true);
  }

  void add_exchange() {
    const auto messages = [&](const std::map<int, MessageRun>& runs, int value) {
      std::vector<Message> list;
      for (const auto& [other, run] : runs) {
        if (!are_peers(rank_, other)) list.push_back({other, {flat_box(run.size), rank_, value, run.offset, {0, 1}}});
      }
      return list;
    };
    const Transport link = schedule_.links.link;
    add_step(fmt::format("{} exchange", name_of(link)),
             ExchangeStep{link, in_turns(messages(sent_, outbox_), rank_), messages(received_, inbox_)});
  }

  void add_unpack() {
    std::vector<Move> moves;
    std::vector<Term> terms;
    std::map<int, MessageRun> rest = received_;
    for (const Contact& contact : incoming_) {
      const int sender = sender_of(contact);
      if (fills_ && is_direct(rank_, sender)) continue;
      const Piece source = sender == rank_ ? in_array(rank_, kSource, contact.ghosts)
                                           : in_run(contact, rank_, inbox_, rest.at(sender).offset);
      if (fills_) {
        moves.push_back({in_array(rank_, result_, contact.ghosts), {source}});
      } else {
        terms.push_back({contact.cells(), source});
      }
    }
    if (!fills_) moves = ordered_sums(in_array(rank_, kSource, array_.box(rank_)), terms, result_);
    add_kernel(fills_ ? "unpack" : "add", std::move(moves), false);
  }

  // The ranks that store into this one's inbox are those whose inboxes it stores into.
  void order_neighbours(int pack, int unpack) {
    std::vector<Step>& steps = program_.steps;
    for (const auto& [other, run] : received_) {
      if (are_peers(rank_, other)) {
        steps[unpack].after.push_back({other, pack});
        if (schedule_.shares_graph) continue;
        steps.front().signals.push_back(other);
        steps[pack].after.push_back({other, 0});
        steps[pack].signals.push_back(other);
      } else if (schedule_.links.link == Transport::copy) {
        steps[unpack].after.push_back({other, unpack - 1});
      }
    }
  }

  const Schedule& schedule_;
  const HaloSchedule& halo_;
  const Neighbourhood& neighbourhood_;
  const DistributedArray& array_;
  int rank_;
  bool fills_;
  std::vector<Contact> incoming_;
  std::vector<Contact> outgoing_;
  std::map<int, MessageRun> received_;
  std::map<int, MessageRun> sent_;

  Program program_;
  // Its values.
  int outbox_ = 0;
  int inbox_ = 0;
  int result_ = 0;
};

}  // namespace

Program make_halo_program(const Blueprint& blueprint, Direction direction, int rank) {
  return HaloWriter(blueprint.schedule(direction), rank).write(blueprint.machine.ranks);
}

}  // namespace wefft
