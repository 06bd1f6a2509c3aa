#include "planner/emit/sequence.hpp"

#include <algorithm>
#include <set>

namespace wefft {
namespace {

bool reaches_into_peers(const Schedule& schedule) {
  for (int index = 0; index < count(schedule.operations); ++index) {
    if (schedule.redistributes(index) || schedule.operations[index].reaches_peers) return true;
  }
  return false;
}

// A signal is taken once. Whatever else needs it comes after the step that took it.
void drop_repeated_signals(std::vector<Step>& steps, int rank) {
  std::set<std::pair<int, int>> taken;
  for (Step& step : steps) {
    std::erase_if(step.after, [&](const Dependency& after) {
      return after.rank != rank && !taken.insert({after.rank, after.step}).second;
    });
    std::sort(step.signals.begin(), step.signals.end());
    step.signals.erase(std::unique(step.signals.begin(), step.signals.end()), step.signals.end());
  }
}

}  // namespace

Sequence::Sequence(const Schedule& schedule, int rank, std::vector<Step> earlier)
    : steps(std::move(earlier)),
      schedule_(schedule),
      rank_(rank),
      signals_(!schedule.shares_graph && reaches_into_peers(schedule)),
      first_step_(count(steps)),
      step_of_(schedule.operations.size()) {
  for (int step = 0; step < first_step_; ++step) last_in_queue_[steps[step].is_in_second_queue() ? 1 : 0] = step;
  if (signals_) add_signal_step("enter");
  unroll();
  if (signals_ && schedule.operations.back().pulls) add_signal_step("leave");

  for (int index = 0; index < count(schedule.operations); ++index) {
    const Operation& operation = schedule.operations[index];
    if (operation.pulls) order_loads(index);
    if (schedule.stores_to_peers(index)) order_stores(index, index + 1, Among::all);
    if (operation.reaches_peers) order_stores(index - 1, index + 1, Among::peers);
    if (operation.is_exchange() && schedule.links.link == Transport::copy) {
      order_stores(index, index + 1, Among::strangers);
    }
  }
  if (signals_) drop_repeated_signals(steps, rank);
}

void Sequence::add_step(Step step) {
  int& last = last_in_queue_[step.is_in_second_queue() ? 1 : 0];
  if (last >= 0) step.after.push_back({rank_, last});
  last = count(steps);
  steps.push_back(std::move(step));
}

void Sequence::add_signal_step(const char* label) {
  Step step;
  step.label = label;
  step.work = SignalStep{};
  add_step(std::move(step));
}

// Kernels that overlap each other go chunk by chunk, so that the first chunk reaches a link early. Those on the two
// sides of an exchange go one side after the other, so that none waits for the link while there is other work.
void Sequence::unroll() {
  const std::vector<Operation>& operations = schedule_.operations;
  const auto joins_previous = [&](int index) {
    if (index == count(operations) || operations[index].is_exchange() || operations[index - 1].is_exchange())
      return false;
    return operations[index].overlaps_previous || schedule_.is_second_half(index) || schedule_.is_slice(index);
  };
  for (int first = 0, end = 1; first < count(operations); first = end++) {
    while (joins_previous(end)) ++end;
    const int chunks = operations[first].chunks.parts;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      for (int index = first; index < end; ++index) {
        if (!schedule_.is_second_half(index)) {
          Step step;
          step.chunk = chunk;
          step.chunks = chunks;
          if (operations[index].is_exchange()) step.work = ExchangeStep{};
          if (index > 0 && operations[index].is_exchange() != operations[index - 1].is_exchange()) {
            const bool overlaps = operations[index].overlaps_previous;
            step.after.push_back({rank_, overlaps ? step_of(index - 1, chunk) : last_step_of(index - 1)});
          }
          if (schedule_.is_sliced(index) && chunk > 0) {
            // Each kernel's slices stay in order, so that its first and its last stand for all, as signals need.
            step.is_aside = chunk % 2 == 1 && chunk + 1 < chunks;
            step.after.push_back({rank_, step_of(index, chunk - 1)});
          }
          add_step(std::move(step));
        }
        step_of_[index].push_back(count(steps) - 1);
      }
    }
  }
}

std::vector<int> Sequence::partners(const Extents& shape, const Distribution& own, const Distribution& theirs,
                                    Among among) const {
  std::vector<int> ranks;
  for (const Overlap& owner : owners_of(block_of(shape, own, rank_), shape, theirs)) {
    const Among kind = schedule_.links.peers.joins(rank_, owner.rank) ? Among::peers : Among::strangers;
    if (owner.rank != rank_ && (among == Among::all || among == kind)) ranks.push_back(owner.rank);
  }
  return ranks;
}

void Sequence::order(int waiter, int signaller, const std::vector<int>& awaited, const std::vector<int>& waiting) {
  for (int rank : awaited) steps[waiter].after.push_back({rank, signaller});
  if (signals_) steps[signaller].signals.insert(steps[signaller].signals.end(), waiting.begin(), waiting.end());
}

void Sequence::order_stores(int writer, int array, Among among) {
  const DistributedArray& stored = schedule_.arrays[array];
  const Distribution& writers = schedule_.arrays[writer].distribution;
  const std::vector<int> targets = partners(stored.shape, writers, stored.distribution, among);
  const std::vector<int> sources = partners(stored.shape, stored.distribution, writers, among);

  // A store waits until its target has read what was there: in this execution or, between processes, in any plan's.
  int earlier = writer;
  while (earlier >= 0 && schedule_.places[earlier] != schedule_.places[array]) --earlier;
  if (earlier >= 0 || signals_)
    order(step_of(writer, 0), earlier >= 0 ? last_step_of(earlier) : first_step_, targets, sources);

  if (array == count(schedule_.operations)) return;
  const bool by_chunks =
      schedule_.operations[array].overlaps_previous && schedule_.operations[writer + 1].overlaps_previous;
  for (int chunk = 0; chunk < (by_chunks ? count(step_of_[array]) : 1); ++chunk) {
    order(step_of(array, chunk), by_chunks ? step_of(writer, chunk) : last_step_of(writer), sources, targets);
  }
}

void Sequence::order_loads(int reader) {
  const DistributedArray& loaded = schedule_.arrays[reader];
  const Distribution& loaders = schedule_.kernel_distribution(reader);
  const std::vector<int> holders = partners(loaded.shape, loaders, loaded.distribution, Among::all);
  const std::vector<int> readers = partners(loaded.shape, loaded.distribution, loaders, Among::all);
  const int step = last_step_of(reader);
  if (reader > 0) order(step, last_step_of(reader - 1), holders, readers);
  if (step + 1 < count(steps)) order(step + 1, step, readers, holders);
}

}  // namespace wefft
