#include "planner/emit/sequence.hpp"

#include <algorithm>
#include <utility>

#include "planner/base/match.hpp"
#include "planner/emit/local_values.hpp"

namespace wefft {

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
  if (signals_) drop_repeated_signals();
}

// A signal is taken once. Whatever else needs it comes after the step that took it.
void Sequence::drop_repeated_signals() {
  std::map<std::pair<int, int>, int> takers;
  for (int index = 0; index < count(steps); ++index) {
    Step& step = steps[index];
    for (const Dependency& after : std::exchange(step.after, {})) {
      const auto [taker, is_new] = takers.try_emplace({after.rank, after.step}, index);
      if (after.rank == rank_ || is_new) {
        step.after.push_back(after);
      } else if (const Dependency taken{rank_, taker->second};
                 queue_of_step_[taken.step] != queue_of_step_[index] && !contains(step.after, taken)) {
        step.after.push_back(taken);
      }
    }
    std::ranges::sort(step.signals);
    step.signals.erase(std::unique(step.signals.begin(), step.signals.end()), step.signals.end());
  }
}

Sequence::Queue Sequence::queue_of(int node) const {
  if (schedule_.nodes[node].leaves_room()) return Queue::exchanges;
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
  queue_of_step_.push_back(queue);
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
    if (const SlicedRun run(schedule_, first); run.has_exchange()) {
      add_ring(run);
      end = run.last + 1;
      continue;
    }
    while (joins_previous(end)) ++end;
    for (int part = 0; part < nodes[first].split.steps(); ++part) {
      for (int node = first; node < end; ++node) add_part(node, part);
    }
    // No later kernel of the same data waits for the ranks that still load from this one.
    if (signals_ && nodes[end - 1].pulls() && !schedule_.feeds_next(end - 1))
      add_step({"leave", SignalStep{}}, Queue::kernels);
  }
}

Step Sequence::step_after_previous_node(int node, int own) const {
  const Split& split = schedule_.nodes[node].split;
  Step step;
  step.chunk = own;
  step.chunks = split.steps();
  step.is_aside = schedule_.nodes[node].leaves_room();
  const auto wait_for = [&](int earlier) { step.after.push_back({rank_, earlier}); };
  // The first step follows the start of the execution, which may be in another queue.
  if (node == 0 && own == 0 && signals_ && queue_of(node) != Queue::kernels) wait_for(0);
  if (node == 0 || queue_of(node - 1) == queue_of(node)) return step;
  if (split.is_in_head(own)) {
    wait_for(step_of(node - 1, own));
  } else if (schedule_.nodes[node].overlaps_previous || schedule_.reads_slices(node)) {
    wait_for(end_of_part(node - 1, own));
  } else if (own == 0 || (schedule_.gpus > 1 && Turn(schedule_, split, own).earlier == 0)) {
    std::ranges::for_each(final_steps_[node - 1], wait_for);
  }
  return step;
}

// Each node is as many parts behind the first as the rings between them hold.
void Sequence::add_ring(const SlicedRun& run) {
  const std::vector<Node>& nodes = schedule_.nodes;
  const auto parts = static_cast<int>(nodes[run.first].split.parts);
  const Place& source = schedule_.values[nodes[run.first].inputs.front()].place;
  const bool returns = source.overlaps(schedule_.values[nodes[run.last].outputs.front()].place);
  const std::optional<int> lag = returns ? std::optional(run.lag()) : std::nullopt;
  for (int time = 0; time < parts + run.delay_of(run.last); ++time) {
    for (int node = run.first; node <= run.last; ++node) {
      const int part = time - run.delay_of(node);
      while (part >= 0 && part < parts && count(step_of_[node]) <= nodes[node].split.last_step_of(part))
        add_slice(run, node, count(step_of_[node]), lag);
    }
  }
  final_steps_[run.last].push_back(last_step_of(run.last));
}

void Sequence::add_slice(const SlicedRun& run, int node, int own, std::optional<int> lag) {
  const Split& split = schedule_.nodes[node].split;
  const int part = split.part_of(own);
  Step step = step_after_previous_node(node, own);
  const auto wait_for = [&](int earlier) {
    const Dependency wait{rank_, earlier};
    if (earlier >= 0 && queue_of_step_[earlier] != queue_of(node) && !contains(step.after, wait))
      step.after.push_back(wait);
  };
  if (node < run.last && own == split.first_step_of(part)) {
    for (int producer = node; producer <= node + (schedule_.bypasses(node) ? 1 : 0); ++producer)
      wait_for(last_reader_of_slot(schedule_.nodes[producer].outputs.front(), node, part));
  }
  if (node == run.last && lag)
    wait_for(end_of_part(run.first, std::min(part + *lag, static_cast<int>(split.parts) - 1)));
  add_step(std::move(step), queue_of(node));
  step_of_[node].push_back(count(steps) - 1);
}

void Sequence::add_part(int node, int part) {
  const Split& split = schedule_.nodes[node].split;
  const Turn turn(schedule_, split, split.part_of(part));
  if (!schedule_.is_second_half(node)) {
    const Queue queue = queue_of(node);
    Step step = step_after_previous_node(node, part);
    const auto wait_for = [&](int earlier) { step.after.push_back({rank_, earlier}); };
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
  if (turn.is_last && part == split.last_step_of(split.part_of(part))) final_steps_[node].push_back(count(steps) - 1);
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

int Sequence::last_reader_of_slot(int value, int writer, int part) const {
  const SlicedRun run(schedule_, writer);
  int last = -1;
  for (int reader = run.first + 1; reader <= run.last; ++reader) {
    const Place& read = schedule_.values[schedule_.nodes[reader].inputs.front()].place;
    const int earlier = reader <= writer ? part : part - schedule_.nodes[writer].split.alive;
    if (earlier >= 0 && reader != writer && read.overlaps(schedule_.values[value].place))
      last = std::max(last, end_of_part(reader, earlier));
  }
  const int before_run = last_reader_of_place(value, run.first - 1);
  return last >= 0 || before_run < 0 ? last : last_step_of(before_run);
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
  if (const Split& split = nodes[writer].split; split.alive > 0) {
    for (int part = 0; part < split.parts; ++part) {
      const int reader = last_reader_of_slot(nodes[producer].outputs.front(), writer, part);
      if (part >= split.alive || (part == 0 && (reader >= 0 || signals_)))
        order(step_of(writer, split.first_step_of(part)), std::max(reader, 0), targets, sources);
      order(step_of(producer + 1, part), end_of_part(writer, part), sources, targets);
    }
    return;
  }
  const int earlier = last_reader_of_place(nodes[producer].outputs.front(), writer);
  if (earlier >= 0 || signals_) order(step_of(writer, 0), earlier >= 0 ? last_step_of(earlier) : 0, targets, sources);

  const int reader = schedule_.consumer(nodes[producer].outputs.front());
  if (reader < 0) return;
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
