#include "planner/emit/sequence.hpp"

#include <algorithm>
#include <set>

#include "planner/base/match.hpp"
#include "planner/emit/local_values.hpp"

namespace wefft {
namespace {

// A signal is taken once. Whatever else needs it comes after the step that took it.
void drop_repeated_signals(std::vector<Step>& steps, int rank) {
  std::set<std::pair<int, int>> taken;
  for (Step& step : steps) {
    std::erase_if(step.after, [&](const Dependency& after) {
      return after.rank != rank && !taken.insert({after.rank, after.step}).second;
    });
    std::ranges::sort(step.signals);
    step.signals.erase(std::unique(step.signals.begin(), step.signals.end()), step.signals.end());
  }
}

}  // namespace

Sequence::Sequence(const Schedule& schedule, int rank)
    : schedule_(schedule), rank_(rank), step_of_(schedule.nodes.size()), final_steps_(schedule.nodes.size()) {
  for (int node = 0; node < count(schedule.nodes) && !schedule.shares_graph; ++node)
    signals_ = signals_ || schedule.redistributes(node) || schedule.nodes[node].has_stores_by_peers();
  // Between processes, a rank's workspace may be another plan's until it has entered.
  if (signals_) add_step({"enter", SignalStep{}}, Queue::kernels);
  unroll();

  for (int index = 0; index < count(schedule.nodes); ++index) {
    const Node& node = schedule.nodes[index];
    if (node.pulls()) order_loads(index);
    if (schedule.stores_to_peers(index)) order_stores(index, index, Among::all);
    if (node.has_stores_by_peers()) order_stores(index - 1, index, Among::peers);
    if (node.is_exchange() && schedule.links.link == Transport::copy) order_stores(index, index, Among::non_peers);
  }
  if (signals_) drop_repeated_signals(steps, rank);
}

Sequence::Queue Sequence::queue_of(int node) const {
  return match(
      schedule_.nodes[node].work,
      [](const OneOf<KernelNode, LibraryNode, MovesNode, SliceNode> auto&) { return Queue::kernels; },
      [](const ExchangeNode&) { return Queue::exchanges; },
      [](const TransferNode& transfer) { return transfer.is_upload ? Queue::uploads : Queue::downloads; });
}

void Sequence::add_step(Step step, Queue queue, int gpu) {
  const auto [last, is_first] = last_in_queue_.try_emplace({queue, gpu});
  if (!is_first) step.after.push_back({rank_, last->second});
  last->second = count(steps);
  steps.push_back(std::move(step));
}

// Kernels that overlap each other go part by part, so that the first part reaches a link early. Those on the two
// sides of an exchange go one side after the other, so that none waits for the link while there is other work.
void Sequence::unroll() {
  const std::vector<Node>& nodes = schedule_.nodes;
  const auto joins_previous = [&](int node) {
    if (node == count(nodes) || nodes[node].is_exchange() || nodes[node - 1].is_exchange()) return false;
    return nodes[node].overlaps_previous || schedule_.is_second_half(node) || schedule_.reads_slices(node);
  };
  for (int first = 0, end = 1; first < count(nodes); first = end++) {
    while (joins_previous(end)) ++end;
    for (int part = 0; part < nodes[first].split.all_parts(); ++part) {
      for (int node = first; node < end; ++node) add_part(node, part);
    }
    // No later kernel of the same data waits for the ranks that still load from this one.
    if (signals_ && nodes[end - 1].pulls() && !schedule_.feeds_next(end - 1))
      add_step({"leave", SignalStep{}}, Queue::kernels);
  }
}

void Sequence::add_part(int node, int part) {
  const Split& split = schedule_.nodes[node].split;
  const Turn turn(schedule_, split, part);
  if (!schedule_.is_second_half(node)) {
    const Queue queue = queue_of(node);
    Step step;
    step.chunk = part;
    step.chunks = static_cast<int>(split.all_parts());
    const auto wait_for = [&](int earlier) { step.after.push_back({rank_, earlier}); };
    if (node > 0 && queue_of(node - 1) != queue) {
      if (schedule_.nodes[node].overlaps_previous || schedule_.reads_slices(node)) {
        wait_for(step_of(node - 1, part));
      } else if (turn.earlier == 0) {
        std::ranges::for_each(final_steps_[node - 1], wait_for);
      }
    }
    // A slice takes the room of an earlier one once that has been read.
    if (split.alive > 0 && queue_of(node + 1) != queue && turn.earlier >= split.alive)
      wait_for(step_of(node + 1, part - split.alive));
    // A rank's sliced kernels alternate between its two queues instead. Each kernel's slices stay in order, so that its
    // first and its last stand for all, as signals need.
    if (schedule_.nodes[node].as<KernelNode>() != nullptr && schedule_.is_sliced(node) && part > 0) {
      step.is_aside = part % 2 == 1 && !turn.is_last;
      wait_for(step_of(node, part - 1));
    }
    const Queue taken = step.is_aside ? Queue::exchanges : queue;
    add_step(std::move(step), taken, turn.gpu);
  }
  step_of_[node].push_back(count(steps) - 1);
  if (turn.is_last) final_steps_[node].push_back(count(steps) - 1);
}

bool Sequence::is_among(int rank, Among among) const {
  return rank != rank_ && (among == Among::all || (among == Among::peers) == schedule_.links.peers.joins(rank_, rank));
}

std::vector<int> Sequence::partners(const Extents& shape, const Distribution& own, const Distribution& theirs,
                                    Among among) const {
  std::vector<int> ranks;
  for (const Overlap& owner : owners_of(block_of(shape, own, rank_), shape, theirs)) {
    if (is_among(owner.rank, among)) ranks.push_back(owner.rank);
  }
  return ranks;
}

void Sequence::order(int waiter, int signaller, const std::vector<int>& awaited, const std::vector<int>& waiting) {
  for (int rank : awaited) steps[waiter].after.push_back({rank, signaller});
  if (signals_) steps[signaller].signals.insert(steps[signaller].signals.end(), waiting.begin(), waiting.end());
}

int Sequence::last_reader_of_place(int value, int writer) const {
  const auto shares_place = [&](int other) {
    return schedule_.values[other].place.overlaps(schedule_.values[value].place);
  };
  while (writer >= 0 && std::ranges::none_of(schedule_.nodes[writer].inputs, shares_place)) --writer;
  return writer;
}

// The node `writer` stores into other ranks' parts of the output of `producer`: itself, or the exchange after it.
void Sequence::order_stores(int writer, int producer, Among among) {
  const std::vector<Node>& nodes = schedule_.nodes;
  std::vector<int> targets;
  std::vector<int> sources;
  const bool sends_halo = schedule_.input_kind(writer) == ValueKind::messages;
  if (const auto* moves = nodes[sends_halo ? writer - 1 : writer].as<MovesNode>()) {
    // Nothing in this execution reads the ghosts that a peer fills.
    if (moves->fills_peers() && among != Among::non_peers) return;
    sources = moves->halo->neighbours_of(rank_);
    std::erase_if(sources, [&](int rank) { return !is_among(rank, among); });
    targets = sources;
  } else {
    const DistributedArray& stored = schedule_.output(producer);
    const Distribution& writers = schedule_.input(writer).distribution;
    targets = partners(stored.shape, writers, stored.distribution, among);
    sources = partners(stored.shape, stored.distribution, writers, among);
  }

  // A store waits until its target has read what was there: in this execution or, between processes, in any plan's.
  const int earlier = last_reader_of_place(nodes[producer].outputs.front(), writer);
  if (earlier >= 0 || signals_) order(step_of(writer, 0), earlier >= 0 ? last_step_of(earlier) : 0, targets, sources);

  if (!schedule_.feeds_next(producer)) return;
  const int reader = producer + 1;
  const bool by_chunks = nodes[reader].overlaps_previous && nodes[writer + 1].overlaps_previous;
  for (int chunk = 0; chunk < (by_chunks ? count(step_of_[reader]) : 1); ++chunk)
    order(step_of(reader, chunk), by_chunks ? step_of(writer, chunk) : last_step_of(writer), sources, targets);
}

void Sequence::order_loads(int reader) {
  const DistributedArray& loaded = schedule_.input(reader);
  const Distribution& loaders = schedule_.kernel_distribution(reader);
  const std::vector<int> holders = partners(loaded.shape, loaders, loaded.distribution, Among::all);
  const std::vector<int> readers = partners(loaded.shape, loaded.distribution, loaders, Among::all);
  const int step = last_step_of(reader);
  if (reader > 0) order(step, last_step_of(reader - 1), holders, readers);
  if (step + 1 < count(steps)) order(step + 1, step, readers, holders);
}

}  // namespace wefft
