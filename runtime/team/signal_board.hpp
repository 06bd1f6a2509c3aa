// The flags by which the ranks of different processes order their steps.
//
// They lie in host memory that the peers share. GPUs write and wait for them without a kernel, and the watchdog reads
// and releases them without a call into a driver that may be stuck.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "planner/ir/program.hpp"
#include "runtime/team/watchdog.hpp"

namespace wefft {

/// A write or a wait on the board. A graph cannot count, so all values are constants.
struct FlagOperation {
  enum class Action {
    write,  ///< Writes 32 bits.
    wait,   ///< Waits until 64 bits are not all 0.
  };

  Action action;
  /// The bytes from the start of the board.
  std::size_t offset;
  std::uint32_t value = 0;

  /// Does the operation on the host, and returns false for a wait that is not over.
  bool try_on(std::byte* flags) const;
};

/// A flag is two words. Its sender sets the first and its receiver clears it; the watchdog sets the second for good.
constexpr std::size_t kFlagBytes = 2 * sizeof(std::uint32_t);

/// One rank's view of the flags, for one program.
class SignalBoard : public Watched {
 public:
  /// Whether the program signals, or may wait in NCCL.
  static bool is_needed(const Program& program);
  static std::size_t bytes_for(const Program& program, int peers);

  /// `peers` is the rank's group, ascending. All of it shares `memory`, which starts zeroed.
  SignalBoard(const Program& program, std::vector<int> peers, Memory memory, Stamp stamp = kNoPlan);

  std::span<std::byte> memory() const;
  Stamp stamp() const { return stamp_; }

  /// Where on the board the kernels of templates/guard.cuh find their words.
  struct GuardWords {
    /// The whole group has one alarm, since a rank that is released goes on to store wrong data into its peers.
    std::size_t alarm;
    std::size_t released;
    std::size_t executions;
    std::size_t mismatch;
  };
  GuardWords guard_words() const;

  /// What the step's queue does before and after the step's work.
  std::vector<FlagOperation> before(int step) const;
  std::vector<FlagOperation> after(int step) const;
  bool try_apply(const FlagOperation& operation) const { return operation.try_on(memory_.get()); }

  bool is_stalled() override;
  std::string wait() const override;
  std::string fault() const override;
  std::int64_t executions() const override;
  void spoil() override;
  void release() override;

 private:
  int index_of(int rank) const;
  std::size_t flag(int from, int to, int step) const;
  /// Where the rank shows the step that a queue waits in, and that it has moved on.
  std::size_t position(bool of_exchanges) const;
  std::size_t heartbeat() const;
  std::uint32_t read(std::size_t offset) const;
  /// The step that the rank waits in. If both queues wait it is the earlier step, since that is the cause.
  std::optional<int> waiting_step() const;

  const Program& program_;
  std::vector<int> peers_;
  Memory memory_;
  Stamp stamp_;
};

/// Says in which step a rank waits, and for whom, in words that complete "waited 5 s ...".
std::string describe_wait(const Program& program, int step, std::string_view verb, std::vector<int> ranks);

}  // namespace wefft
