#include "runtime/team/signal_board.hpp"

#include <algorithm>
#include <atomic>

#include "codegen/guard_kernels.hpp"
#include "planner/print/program_printer.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

using Action = FlagOperation::Action;

constexpr std::size_t kFlagWordBytes = kFlagBytes / 2;
constexpr std::size_t kGaugeBytes = 64;

bool waits_in_nccl(const Step& step) {
  return step.is_exchange() && std::get<ExchangeStep>(step.work).transport == Transport::nccl;
}

template <class Word = std::uint32_t>
std::atomic_ref<Word> word_at(std::byte* memory, std::size_t offset) {
  return std::atomic_ref(*reinterpret_cast<Word*>(memory + offset));
}

}  // namespace

bool FlagOperation::try_on(std::byte* flags) const {
  if (action == Action::wait) return word_at(flags, offset) != 0 || word_at(flags, offset + kFlagWordBytes) != 0;
  word_at(flags, offset).store(value);
  return true;
}

std::string describe_wait(const Program& program, int step, std::string_view verb, std::vector<int> ranks) {
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return fmt::format("in {} step {} ({}) {} {}", name_of(program.direction), step, title_of(program.steps[step]), verb,
                     rank_list(ranks));
}

bool SignalBoard::is_needed(const Program& program) {
  return program.ranks > 1 && std::any_of(program.steps.begin(), program.steps.end(), [](const Step& step) {
           return std::holds_alternative<SignalStep>(step.work) || waits_in_nccl(step);
         });
}

std::size_t SignalBoard::bytes_for(const Program& program, int peers) {
  return peers * (kGaugeBytes + peers * program.steps.size() * kFlagBytes);
}

SignalBoard::SignalBoard(const Program& program, std::vector<int> peers, Memory memory, Stamp stamp)
    : program_(program), peers_(std::move(peers)), memory_(std::move(memory)), stamp_(stamp) {}

std::span<std::byte> SignalBoard::memory() const { return {memory_.get(), bytes_for(program_, count(peers_))}; }

int SignalBoard::index_of(int rank) const {
  return static_cast<int>(std::lower_bound(peers_.begin(), peers_.end(), rank) - peers_.begin());
}

std::size_t SignalBoard::flag(int from, int to, int step) const {
  const std::size_t pair = index_of(to) * peers_.size() + index_of(from);
  return peers_.size() * kGaugeBytes + (pair * program_.steps.size() + step) * kFlagBytes;
}

std::size_t SignalBoard::heartbeat() const { return index_of(program_.rank) * kGaugeBytes; }
std::size_t SignalBoard::position(bool of_exchanges) const {
  return heartbeat() + (of_exchanges ? 2 : 1) * kFlagWordBytes;
}
std::uint32_t SignalBoard::read(std::size_t offset) const { return word_at(memory_.get(), offset).load(); }

SignalBoard::GuardWords SignalBoard::guard_words() const {
  return {3 * kFlagWordBytes, heartbeat() + 4 * kFlagWordBytes, heartbeat() + 6 * kFlagWordBytes,
          heartbeat() + 8 * kFlagWordBytes};
}

std::vector<FlagOperation> SignalBoard::before(int step) const {
  const Step& own = program_.steps[step];
  std::vector<std::size_t> flags;
  for (const Dependency& after : own.after) {
    if (after.rank != program_.rank) flags.push_back(flag(after.rank, program_.rank, after.step));
  }
  if (flags.empty() && !waits_in_nccl(own)) return {};
  std::vector<FlagOperation> operations{
      {Action::write, heartbeat(), 1},
      {Action::write, position(own.is_in_second_queue()), static_cast<std::uint32_t>(step + 1)}};
  // All are awaited before any is cleared, so that the watchdog sees which are missing.
  for (std::size_t offset : flags) operations.push_back({Action::wait, offset});
  for (std::size_t offset : flags) operations.push_back({Action::write, offset, 0});
  if (!waits_in_nccl(own)) operations.push_back({Action::write, position(own.is_in_second_queue()), 0});
  return operations;
}

std::vector<FlagOperation> SignalBoard::after(int step) const {
  std::vector<FlagOperation> operations;
  for (int rank : program_.steps[step].signals)
    operations.push_back({Action::write, flag(program_.rank, rank, step), 1});
  if (waits_in_nccl(program_.steps[step])) operations.push_back({Action::write, position(true), 0});
  return operations;
}

// The same step at two looks could be of two executions, so only the heartbeat tells that nothing has moved.
bool SignalBoard::is_stalled() {
  const bool waits = read(position(false)) != 0 || read(position(true)) != 0;
  return word_at(memory_.get(), heartbeat()).exchange(0) == 0 && waits;
}

std::optional<int> SignalBoard::waiting_step() const {
  const std::uint32_t number = std::min(read(position(false)) - 1, read(position(true)) - 1);
  return number < program_.steps.size() ? std::optional<int>(number) : std::nullopt;
}

std::string SignalBoard::wait() const {
  const std::optional<int> waiting = waiting_step();
  if (!waiting) return "for the other ranks";
  const int step = *waiting;
  std::vector<int> missing;
  for (const Dependency& after : program_.steps[step].after) {
    if (after.rank != program_.rank && read(flag(after.rank, program_.rank, after.step)) == 0)
      missing.push_back(after.rank);
  }
  if (!missing.empty() || !waits_in_nccl(program_.steps[step])) return describe_wait(program_, step, "for", missing);
  // NCCL does not say which message is late.
  const auto& exchange = std::get<ExchangeStep>(program_.steps[step].work);
  for (const auto* messages : {&exchange.sends, &exchange.receives}) {
    for (const Message& message : *messages) {
      if (message.peer != program_.rank) missing.push_back(message.peer);
    }
  }
  return describe_wait(program_, step, "for its messages with", missing);
}

std::string SignalBoard::fault() const {
  const std::uint64_t mismatch = word_at<std::uint64_t>(memory_.get(), guard_words().mismatch);
  if (mismatch == 0) return {};
  return describe_mismatch(program_.rank, describe_call(stamp_), link_partners(program_).at((mismatch >> 32) - 1),
                           describe_call(static_cast<Stamp>(mismatch)));
}

// The count is read first, so an execution that ends meanwhile is not counted twice.
std::int64_t SignalBoard::executions() const {
  const std::int64_t counted = word_at<std::int64_t>(memory_.get(), guard_words().executions);
  const std::optional<int> waiting = waiting_step();
  return counted + (waiting && *waiting <= last_writing_step(program_) ? 1 : 0);
}

void SignalBoard::spoil() { word_at(memory_.get(), guard_words().alarm).store(1); }

void SignalBoard::release() {
  word_at(memory_.get(), guard_words().released).store(1);
  for (const Step& step : program_.steps) {
    for (const Dependency& after : step.after) {
      if (after.rank != program_.rank)
        word_at(memory_.get(), flag(after.rank, program_.rank, after.step) + kFlagWordBytes).store(1);
    }
  }
}

}  // namespace wefft
