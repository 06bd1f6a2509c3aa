// The watchdog, and the signal boards that it watches, with the host in the place of a GPU.
#include "runtime/team/watchdog.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <map>

#include "planner/planner.hpp"
#include "runtime/team/signal_board.hpp"
#include "tests/support/errors.hpp"

namespace wefft::test {
namespace {

// Every rank's, with each group's memory shared as between processes.
struct ForwardBoards {
  explicit ForwardBoards(const Blueprint& blueprint) {
    const Groups& groups = blueprint.schedule(Direction::forward).links.peers;
    std::map<int, Memory> shared;
    for (int rank = 0; rank < blueprint.machine.ranks; ++rank) {
      const Program& program = programs.emplace_back(make_program(blueprint, Direction::forward, rank));
      const std::vector<int> peers = groups.members(rank, program.ranks);
      Memory& memory = shared[peers.front()];
      if (!memory) memory = allocate_shared_on_host(SignalBoard::bytes_for(program, count(peers))).memory;
      boards.emplace_back(program, peers, memory);
    }
  }

  std::deque<Program> programs;
  std::deque<SignalBoard> boards;
};

// Rank 0 of three, whose transform waits for the stores of the other two.
class WatchedBoard : public testing::Test {
 protected:
  static constexpr std::chrono::milliseconds kShort{100};
  static constexpr std::chrono::seconds kAmple{30};

  // What a watchdog logs first.
  struct Log {
    ContextOptions options(std::chrono::duration<double> timeout) {
      return {.timeout = timeout, .log = [this](const std::string& line) {
                if (++lines == 1) promise.set_value(line);
              }};
    }
    std::string first() const { return text.wait_for(kAmple) == std::future_status::ready ? text.get() : "nothing"; }

    std::atomic<int> lines = 0;
    std::promise<std::string> promise;
    std::shared_future<std::string> text = promise.get_future();
  };

  static Blueprint slabs(Transport transport) {
    return make_blueprint({.shape = {12, 12}}, {.ranks = 3, .driven_as = Ranks::gpu_processes},
                          {.transport = transport});
  }

  // Does the operations before the step, up to a wait that is not over.
  static bool pass(const SignalBoard& board, int step) {
    return std::ranges::all_of(board.before(step), [&](const FlagOperation& each) { return board.try_apply(each); });
  }

  void signal_from(int rank) {
    const SignalBoard& sender = plan_.boards[rank];
    for (const FlagOperation& operation : sender.after(kReader - 1)) sender.try_apply(operation);
  }

  static constexpr int kReader = 2;
  ForwardBoards plan_{slabs(Transport::peer)};
  SignalBoard& board_ = plan_.boards[0];
};

TEST_F(WatchedBoard, StallsOnlyInOneWaitFromLookToLook) {
  EXPECT_FALSE(board_.is_stalled());
  EXPECT_FALSE(pass(board_, kReader));
  EXPECT_FALSE(board_.is_stalled());
  EXPECT_TRUE(board_.is_stalled());

  // The same wait of the next execution.
  for (int rank : {1, 2}) signal_from(rank);
  EXPECT_TRUE(pass(board_, kReader));
  EXPECT_FALSE(pass(board_, kReader));
  EXPECT_FALSE(board_.is_stalled());
  EXPECT_TRUE(board_.is_stalled());

  for (int rank : {1, 2}) signal_from(rank);
  EXPECT_TRUE(pass(board_, kReader));
  for (int look = 0; look < 2; ++look) EXPECT_FALSE(board_.is_stalled());
}

TEST_F(WatchedBoard, NamesTheStepAndTheRanksThatAreMissing) {
  EXPECT_FALSE(pass(board_, kReader));
  EXPECT_EQ(board_.wait(), "in forward step 2 (fft axis 0) for ranks 1 2");
  signal_from(1);
  EXPECT_EQ(board_.wait(), "in forward step 2 (fft axis 0) for rank 2");
}

TEST_F(WatchedBoard, ShowsAWaitInsideNccl) {
  ForwardBoards plan(slabs(Transport::nccl));
  SignalBoard& board = plan.boards[0];
  EXPECT_TRUE(pass(board, 1));
  EXPECT_FALSE(board.is_stalled());
  EXPECT_TRUE(board.is_stalled());
  EXPECT_EQ(board.wait(), "in forward step 1 (nccl exchange) for its messages with ranks 1 2");
  for (const FlagOperation& operation : board.after(1)) board.try_apply(operation);
  EXPECT_FALSE(board.is_stalled());
}

TEST_F(WatchedBoard, IsReleasedForGoodAfterTheTimeOut) {
  Log log;
  Watchdog watchdog(0, log.options(kShort));
  watchdog.watch(board_, Watchdog::Role::signals);
  signal_from(2);
  const auto start = Watchdog::Clock::now();
  EXPECT_FALSE(pass(board_, kReader));
  EXPECT_TRUE(log.first().starts_with("rank 0 waited 0.1 s in forward step 2 (fft axis 0) for rank 1.")) << log.first();
  EXPECT_GE(Watchdog::Clock::now() - start, kShort / 2);
  watchdog.forget(board_);

  for (int execution = 0; execution < 3; ++execution) EXPECT_TRUE(pass(board_, 1) && pass(board_, kReader));
  EXPECT_FALSE(pass(plan_.boards[1], 1)) << "another rank was released";
  EXPECT_TRUE(throws<LinkError>([&] { watchdog.check(); }, {log.first()}));
  EXPECT_TRUE(throws<LinkError>([&] { watchdog.give_up("has a second reason"); }, {log.first()}));
  EXPECT_EQ(log.lines, 1);
}

TEST_F(WatchedBoard, IsLeftAloneWhileIdleOrForgotten) {
  Watchdog watchdog(0, {.timeout = kShort});
  watchdog.watch(board_, Watchdog::Role::signals);
  watchdog.watch(plan_.boards[1], Watchdog::Role::signals);
  watchdog.forget(plan_.boards[1]);
  EXPECT_FALSE(pass(plan_.boards[1], kReader));
  std::this_thread::sleep_for(3 * kShort);
  EXPECT_FALSE(watchdog.has_failed());
}

TEST_F(WatchedBoard, IsReleasedByAnotherRanksVerdict) {
  alignas(std::int64_t) std::array<std::byte, Watchdog::kSharedFailureBytes> shared{};
  Log patient_log;
  Log hasty_log;
  Watchdog patient(0, patient_log.options(std::chrono::hours(1)));
  Watchdog hasty(1, hasty_log.options(kShort));
  for (Watchdog* watchdog : {&patient, &hasty}) watchdog->share_failure(Memory(Memory(), shared.data()));
  patient.watch(board_, Watchdog::Role::signals);
  hasty.watch(plan_.boards[1], Watchdog::Role::signals);
  EXPECT_FALSE(pass(board_, kReader));
  EXPECT_FALSE(pass(plan_.boards[1], kReader));

  EXPECT_TRUE(patient_log.first().ends_with(" stops because " + hasty_log.first())) << patient_log.first();
  patient.forget(board_);
  EXPECT_TRUE(pass(board_, kReader));
  EXPECT_TRUE(throws<LinkError>([&] { patient.check(); }, {"rank 1 waited"}));
}

TEST_F(WatchedBoard, ACallThatThrowsFailsTheContextWithItsReason) {
  Log log;
  Watchdog watchdog(2, log.options(std::chrono::hours(1)));
  EXPECT_TRUE(
      throws<LinkError>([&] { watchdog.run_with_timeout("to join", [] { throw DeviceError("no such card"); }); }));
  EXPECT_EQ(log.first(), "rank 2 failed while waiting to join: no such card");
}

TEST_F(WatchedBoard, IsReleasedAfterTheLinkWhateverTheLogDoes) {
  struct Link : Watched {
    void release() override { on_release(); }
    std::function<void()> on_release;
  } link;
  std::vector<bool> board_passed;
  link.on_release = [&] { board_passed.push_back(pass(board_, kReader)); };
  Watchdog watchdog(0, {.log = [](const std::string& line) { throw std::runtime_error(line); }});
  watchdog.watch(board_, Watchdog::Role::signals);
  watchdog.watch(link, Watchdog::Role::link);
  EXPECT_TRUE(throws<LinkError>([&] { watchdog.give_up("lost its link"); }, {"rank 0 lost its link"}));
  EXPECT_EQ(board_passed, std::vector{false});
  EXPECT_TRUE(pass(board_, kReader));

  // And so is one that comes too late.
  watchdog.watch(plan_.boards[1], Watchdog::Role::signals);
  EXPECT_TRUE(pass(plan_.boards[1], kReader));
}

TEST_F(WatchedBoard, IsReleasedWhenABlockingCallIsGivenUp) {
  Log log;
  Watchdog watchdog(0, log.options(kShort));
  watchdog.watch(board_, Watchdog::Role::signals);
  std::promise<void> answer;
  const auto blocks = [answered = answer.get_future().share()] { answered.wait(); };
  EXPECT_TRUE(throws<LinkError>([&] { watchdog.run_with_timeout("for an answer", blocks); }, {"0.1 s for an answer"}));
  EXPECT_TRUE(pass(board_, kReader));
  answer.set_value();
}

}  // namespace
}  // namespace wefft::test
