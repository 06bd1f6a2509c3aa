#include "runtime/backend/host_driver.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wefft {

HostDriver::HostDriver(Team& team, Backend& backend, const Addresses& addresses, const Wiring& wiring)
    : watchdog_(team.watchdog()),
      communicator_(team.communicator()),
      program_(addresses.programs.front()),
      board_(wiring.board),
      stamp_(waits_for_ranks(program_) ? wiring.stamp : kNoPlan),
      before_(program_.steps.size()),
      after_(program_.steps.size()),
      exchanges_(team, backend, addresses, wiring.has_staged_messages, wiring.stamp) {
  for (int step = 0; board_ != nullptr && step < count(program_.steps); ++step) {
    before_[step] = board_->before(step);
    after_[step] = board_->after(step);
  }
}

void HostDriver::move_on(Cursor& cursor, bool of_exchanges) const {
  int step = cursor.step + 1;
  while (step < count(program_.steps) && program_.steps[step].is_exchange() != of_exchanges) ++step;
  cursor = {step};
}

bool HostDriver::may_start(Cursor& cursor, StepQueue& queue) {
  if (cursor.step == count(program_.steps)) return false;
  const Step& step = program_.steps[cursor.step];
  for (const Dependency& after : step.after) {
    if (after.rank != program_.rank || program_.steps[after.step].is_exchange() == step.is_exchange()) continue;
    const bool is_over =
        step.is_exchange() ? after.step < kernels_.step && queue.is_done(after.step) : after.step < messages_.step;
    if (!is_over) return false;
  }
  for (; cursor.operation < before_[cursor.step].size(); ++cursor.operation) {
    if (!board_->try_apply(before_[cursor.step][cursor.operation])) return false;
  }
  // A peer that has given up signals all the same, and its data must go no further.
  watchdog_.check();
  return true;
}

void HostDriver::note(double StepSpan::*end, int step) {
  if (timeline_ == nullptr) return;
  timeline_->front()[step].*end = std::chrono::duration<double, std::milli>(Watchdog::Clock::now() - start_).count();
}

bool HostDriver::advance_kernels(StepQueue& queue) {
  if (!may_start(kernels_, queue)) return false;
  last_enqueued_ = kernels_.step;
  note(&StepSpan::start_ms, last_enqueued_);
  queue.enqueue(last_enqueued_, after_[last_enqueued_]);
  note(&StepSpan::end_ms, last_enqueued_);
  move_on(kernels_, false);
  return true;
}

bool HostDriver::advance_exchanges(StepQueue& queue) {
  if (!messages_.started) {
    if (!may_start(messages_, queue)) return false;
    note(&StepSpan::start_ms, messages_.step);
    exchanges_.start(messages_.step);
    messages_.started = true;
  }
  const bool moved = exchanges_.advance();
  if (!exchanges_.is_done()) return moved;
  note(&StepSpan::end_ms, messages_.step);
  for (const FlagOperation& signal : after_[messages_.step]) board_->try_apply(signal);
  move_on(messages_, true);
  return true;
}

std::string HostDriver::wait() const {
  if (messages_.started) return describe_wait(program_, messages_.step, "for", exchanges_.awaited());
  return board_ != nullptr ? board_->wait() : "for the other ranks";
}

void HostDriver::run(StepQueue& queue, Timeline* timeline, Part part) {
  if (stamp_ != kNoPlan) watchdog_.calls().add(stamp_, part, CallLog::Waiter::host);
  timeline_ = timeline;
  if (part != Part::finish) {
    move_on(kernels_ = {}, false);
    move_on(messages_ = {}, true);
  }
  const int end = part == Part::start ? std::min(steps_of(program_, part).end, messages_.step) : count(program_.steps);
  auto moved_at = start_ = Watchdog::Clock::now();
  try {
    // The first step waits for nothing, and the last is never an exchange.
    while (kernels_.step < end) {
      const bool enqueued = advance_kernels(queue);
      const bool moved = part != Part::start && advance_exchanges(queue);
      // While the device has work, which may be the caller's, nobody else is to blame.
      if (enqueued || moved || !queue.is_done(last_enqueued_)) moved_at = Watchdog::Clock::now();
      if (enqueued || moved) continue;
      if (!messages_.started) communicator_.progress();
      watchdog_.keep_waiting(moved_at, [this] { return wait(); });
    }
  } catch (const DeviceError& error) {
    // The other ranks are part of the way through, so nothing can be run again.
    watchdog_.give_up(fmt::format("failed {}: {}", messages_.started ? wait() : "during an execution", error.what()));
  }
}

}  // namespace wefft
