// The signalling protocol between processes, played out on the host under seeded interleavings.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>

#include "build_config.hpp"
#include "planner/planner.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/verify/step_order.hpp"
#include "runtime/team/signal_board.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

struct ProtocolFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class SignalKind {
  entered,   ///< The sender has left the execution before, so it may be stored into.
  stored,    ///< Its stores have arrived.
  computed,  ///< What the receiver loads from it is there.
  loaded,    ///< It has loaded from the receiver, which may leave the execution.
  vacated,   ///< It has read a buffer, so that may be stored into again.
};

bool reaches(const Step& step, std::vector<const Piece*> Accesses::*pieces, int rank) {
  return std::ranges::any_of(accesses_of(step), [&](const Accesses& accesses) {
    return std::ranges::any_of(accesses.*pieces, [&](const Piece* piece) { return piece->rank == rank; });
  });
}

SignalKind kind_of(const Step& sending, int sender, const Step& waiting, int waiter) {
  if (std::holds_alternative<SignalStep>(sending.work)) return SignalKind::entered;
  if (reaches(waiting, &Accesses::reads, sender)) return SignalKind::computed;
  if (reaches(sending, &Accesses::reads, waiter)) return SignalKind::loaded;
  return reaches(sending, &Accesses::writes, waiter) ? SignalKind::stored : SignalKind::vacated;
}

// Both ends forget them, so nothing hangs and no flag stays set.
void drop_signals(std::vector<Program>& programs, SignalKind kind) {
  for (Program& program : programs) {
    for (Step& step : program.steps) {
      std::erase_if(step.after, [&](const Dependency& after) {
        Step& sending = programs[after.rank].steps[after.step];
        if (after.rank == program.rank || kind_of(sending, after.rank, step, program.rank) != kind) return false;
        std::erase(sending.signals, program.rank);
        return true;
      });
    }
  }
}

// Which value of which execution each part of every rank's buffers holds.
class ModelMemory {
 public:
  // Bytes `first` to `end` of a buffer.
  struct Run {
    int rank;
    Buffer buffer;
    Index first;
    Index end;
    int value;
  };

  static void add_runs(std::vector<Run>& runs, const Piece& piece, const Value& value) {
    const int first = count(runs);
    for (Index point = 0, points = volume(piece.box); point < points; ++point) {
      Index element = piece.offset;
      for (Index dim = count(piece.strides) - 1, rest = point; dim >= 0; rest /= piece.box.extent[dim--]) {
        element += rest % piece.box.extent[dim] * piece.strides[dim];
      }
      const Index byte = value.byte_offset + element * value.element.bytes();
      if (count(runs) == first || runs.back().end != byte)
        runs.push_back({piece.rank, value.buffer, byte, byte, piece.value});
      runs.back().end += value.element.bytes();
    }
  }

  /// `grain` divides the bytes of every element.
  ModelMemory(int ranks, Index grain) : grain_(grain), buffers_(ranks) {}

  void give(const Run& run, int execution) { std::ranges::fill(cells(run), Cell{execution, run.value}); }

  /// A step may read what it is writing itself: through a plane kernel's halves, or in place.
  bool holds(const Run& run, StepId reader) {
    for (const Cell& cell : cells(run)) {
      if (cell.writer == kNobody ? cell.execution != reader.execution || cell.value != run.value
                                 : cell.writer != key(reader)) {
        return false;
      }
    }
    return true;
  }

  /// False if another step is writing there too.
  bool begin_write(const Run& run, StepId writer) {
    for (Cell& cell : cells(run)) {
      if (cell.writer != kNobody && cell.writer != key(writer)) return false;
      cell = {writer.execution, run.value, key(writer)};
    }
    return true;
  }

  void end_write(const Run& run) {
    for (Cell& cell : cells(run)) cell.writer = kNobody;
  }

 private:
  static constexpr int kNobody = -1;

  struct Cell {
    int execution = -1;
    int value = -1;
    int writer = kNobody;
  };

  // A rank is in one execution at a time.
  int key(StepId id) const { return id.step * count(buffers_) + id.program; }

  std::span<Cell> cells(const Run& run) {
    std::vector<Cell>& buffer = buffers_[run.rank][static_cast<int>(run.buffer)];
    if (count(buffer) < run.end / grain_) buffer.resize(run.end / grain_);
    return {buffer.data() + run.first / grain_, buffer.data() + run.end / grain_};
  }

  Index grain_;
  std::vector<std::array<std::vector<Cell>, 3>> buffers_;
};

// One direction of one plan on all ranks, with the boards that each group of peers shares.
class ModelPlan {
 public:
  struct Script {
    std::vector<FlagOperation> before;
    std::vector<FlagOperation> after;
    /// What it needs from other steps, and what it writes.
    std::vector<ModelMemory::Run> reads;
    std::vector<ModelMemory::Run> writes;
  };

  ModelPlan(const Blueprint& blueprint, Direction direction, std::optional<SignalKind> dropped) {
    const int ranks = blueprint.machine.ranks;
    for (int rank = 0; rank < ranks; ++rank) programs.push_back(make_program(blueprint, direction, rank));
    if (dropped) drop_signals(programs, *dropped);

    const Groups& groups = blueprint.schedule(direction).links.peers;
    const std::size_t most_bytes = SignalBoard::bytes_for(programs.front(), ranks);
    flags_.resize(ranks * most_bytes);
    for (const Program& program : programs) {
      const SignalBoard& board =
          boards.emplace_back(program, groups.members(program.rank, ranks),
                              Memory(Memory(), &flags_[groups.leader(program.rank) * most_bytes]));
      std::vector<Script>& own = scripts.emplace_back();
      for (int step = 0; step < count(program.steps); ++step) {
        own.push_back({board.before(step), board.after(step), {}, {}});
        add_accesses(own.back(), program, program.steps[step]);
      }
    }
  }
  ModelPlan(const ModelPlan&) = delete;
  ModelPlan& operator=(const ModelPlan&) = delete;

  /// The watchdog's look takes the heartbeats away.
  bool is_cleared() {
    for (SignalBoard& board : boards) board.is_stalled();
    return std::ranges::count(flags_, std::byte{0}) == count(flags_);
  }

  std::vector<Program> programs;
  std::deque<SignalBoard> boards;
  /// By rank and step.
  std::vector<std::vector<Script>> scripts;

 private:
  static void add_accesses(Script& script, const Program& program, const Step& step) {
    const auto add = [&](std::vector<ModelMemory::Run>& runs, const Piece& piece) {
      const Value& value = program.values[piece.value];
      EXPECT_TRUE(piece.rank == program.rank || value.buffer == Buffer::workspace) << "peers map only the workspace";
      ModelMemory::add_runs(runs, piece, value);
    };
    const std::vector<Accesses> sweeps = accesses_of(step);
    for (const Piece* piece : sweeps.empty() ? std::vector<const Piece*>() : sweeps.front().reads)
      add(script.reads, *piece);
    for (const Accesses& sweep : sweeps) {
      for (const Piece* piece : sweep.writes) add(script.writes, *piece);
    }
  }

  std::vector<std::byte> flags_;
};

// Runs executions on one workspace, a flag operation or the start or end of a step at a time. A write that lands on
// something still needed shows when that is read: a step checks what it reads both as it starts and as it ends.
class Interleaving {
 public:
  Interleaving(std::vector<ModelPlan*> executions, Index grain, std::uint64_t seed)
      : executions_(std::move(executions)),
        ranks_(executions_.front()->programs.size()),
        memory_(count(ranks_), grain),
        random_(seed),
        sends_are_buffered_(random_.one_in(2)) {}

  /// Throws `ProtocolFault`.
  void play() {
    for (int rank = 0; rank < count(ranks_); ++rank) begin_execution(rank);
    // The first queue of these that can move does. With a long lead, one rank runs as far ahead as it can.
    std::vector<int> precedence(2 * ranks_.size());
    std::iota(precedence.begin(), precedence.end(), 0);
    const auto reorder = [&](int place) {
      std::swap(precedence[place], precedence[random_.between(0, count(precedence) - 1)]);
    };
    for (int place = 0; place < count(precedence); ++place) reorder(place);
    const int lead = random_.pick({1, 5, 40, 300, 1'000'000});
    for (int place = 0; place < count(precedence);) {
      if (!advance(precedence[place] / 2, precedence[place] % 2 == 1)) {
        ++place;
        continue;
      }
      if (random_.one_in(lead)) reorder(place);
      place = 0;
    }
    for (int rank = 0; rank < count(ranks_); ++rank) {
      if (ranks_[rank].execution == count(executions_)) continue;
      throw ProtocolFault(fmt::format("deadlock: rank {} waits in execution {} {}", rank, ranks_[rank].execution,
                                      plan_of(rank).boards[rank].wait()));
    }
    for (ModelPlan* plan : executions_) {
      if (!plan->is_cleared()) throw ProtocolFault("a flag is still set at the end");
    }
  }

 private:
  struct Queue {
    int step = -1;
    /// Counts the operations before the step, its start, its end, and the operations after it.
    int moves = 0;
  };

  struct Rank {
    int execution = -1;
    /// Kernels and exchanges.
    std::array<Queue, 2> queues;
  };

  ModelPlan& plan_of(int rank) const { return *executions_[ranks_[rank].execution]; }

  [[noreturn]] void fault(StepId id, std::string_view what, const ModelMemory::Run& run) const {
    throw ProtocolFault(fmt::format("in execution {}, rank {}, step {} ({}) {} value {} on rank {}", id.execution,
                                    id.program, id.step, plan_of(id.program).programs[id.program].steps[id.step].label,
                                    what, run.value, run.rank));
  }

  void begin_execution(int rank) {
    if (++ranks_[rank].execution == count(executions_)) return;
    const Program& program = plan_of(rank).programs[rank];
    const Value& source = program.values.front();
    memory_.give({rank, source.buffer, source.byte_offset, source.byte_offset + program.source_bytes, 0},
                 ranks_[rank].execution);
    ranks_[rank].queues = {};
    for (bool of_exchanges : {false, true}) next_step(rank, of_exchanges);
  }

  void next_step(int rank, bool of_exchanges) {
    const std::vector<Step>& steps = plan_of(rank).programs[rank].steps;
    int step = ranks_[rank].queues[of_exchanges].step + 1;
    while (step < count(steps) && steps[step].is_in_second_queue() != of_exchanges) ++step;
    ranks_[rank].queues[of_exchanges] = {step};
  }

  bool has_started(int rank, int execution, int exchange) const {
    if (ranks_[rank].execution != execution) return ranks_[rank].execution > execution;
    const Queue& queue = ranks_[rank].queues[1];
    if (queue.step != exchange) return queue.step > exchange;
    return queue.moves > count(plan_of(rank).scripts[rank][exchange].before);
  }

  bool partners_have_started(StepId id, const ExchangeStep& exchange) const {
    const auto is_there = [&](const Message& message) { return has_started(message.peer, id.execution, id.step); };
    return std::ranges::all_of(exchange.receives, is_there) &&
           (sends_are_buffered_ || std::ranges::all_of(exchange.sends, is_there));
  }

  void start_step(StepId id, const ModelPlan::Script& script) {
    for (const ModelMemory::Run& run : script.reads) {
      if (!memory_.holds(run, id)) fault(id, "reads too early or too late", run);
    }
    for (const ModelMemory::Run& run : script.writes) {
      if (!memory_.begin_write(run, id)) fault(id, "meets another write with", run);
    }
  }

  void end_step(StepId id, const ModelPlan::Script& script) {
    for (const ModelMemory::Run& run : script.reads) {
      if (!memory_.holds(run, id)) fault(id, "was still reading when another step overwrote", run);
    }
    for (const ModelMemory::Run& run : script.writes) memory_.end_write(run);
  }

  bool advance(int rank, bool of_exchanges) {
    Rank& own = ranks_[rank];
    if (own.execution == count(executions_)) return false;
    Queue& queue = own.queues[of_exchanges];
    const ModelPlan& plan = plan_of(rank);
    const std::vector<Step>& steps = plan.programs[rank].steps;
    if (queue.step == count(steps)) return false;
    const Step& step = steps[queue.step];
    const ModelPlan::Script& script = plan.scripts[rank][queue.step];
    const SignalBoard& board = plan.boards[rank];
    const StepId id{rank, queue.step, own.execution};

    const int start = count(script.before);
    for (const Dependency& after : step.after) {
      if (after.rank == rank && own.queues[steps[after.step].is_in_second_queue()].step <= after.step) return false;
    }
    if (queue.moves < start) {
      if (!board.try_apply(script.before[queue.moves])) return false;
    } else if (queue.moves == start) {
      start_step(id, script);
    } else if (queue.moves == start + 1) {
      if (step.is_exchange() && !partners_have_started(id, std::get<ExchangeStep>(step.work))) return false;
      end_step(id, script);
    } else {
      const FlagOperation& signal = script.after[queue.moves - start - 2];
      if (signal.value != 0 && board.try_apply({FlagOperation::Action::wait, signal.offset})) {
        throw ProtocolFault(fmt::format("rank {}, step {} signals again before the first is taken", rank, id.step));
      }
      board.try_apply(signal);
    }
    if (++queue.moves == start + 2 + count(script.after)) next_step(rank, of_exchanges);
    if (own.queues[0].step == count(steps) && own.queues[1].step == count(steps)) begin_execution(rank);
    return true;
  }

  std::vector<ModelPlan*> executions_;
  std::vector<Rank> ranks_;
  ModelMemory memory_;
  Random random_;
  /// A link may take a small message before its receiver has come.
  bool sends_are_buffered_;
};

// Two random plans on one random machine. Returns the first fault, or nothing.
std::string play_random_case(int seed, std::optional<SignalKind> dropped = {}, bool has_rings = false) {
  constexpr int kInterleavings = 8;
  constexpr int kExecutions = 6;
  Random random(seed);
  const int ranks = random.pick({2, 3, 4, 4, 6, 8});
  std::string story = random_topology(random, ranks);
  const Machine machine = overridden({.ranks = ranks, .driven_as = Ranks::gpu_processes}, parse_machine(story));
  std::deque<ModelPlan> plans;
  Index grain = kBufferAlignment;
  for (int number = 0; number < 2; ++number) {
    Problem problem = random_problem(random, ranks, 200);
    Choices choices = random_choices(random, problem, machine);
    if (has_rings) std::tie(problem, choices) = random_ring_plan(random, machine, 2000);
    const Blueprint blueprint = make_blueprint(problem, machine, choices);
    story += fmt::format("\n{}; {}", describe(problem), to_json(blueprint.choices));
    for (Direction direction : {Direction::forward, Direction::backward}) {
      for (const Value& value : plans.emplace_back(blueprint, direction, dropped).programs.front().values) {
        grain = std::min(grain, value.element.bytes());
      }
    }
  }
  for (int number = 0; number < kInterleavings; ++number) {
    std::vector<ModelPlan*> executions{&plans[random.between(0, 3)]};
    while (count(executions) < kExecutions) {
      executions.push_back(random.one_in(4) ? executions.back() : &plans[random.between(0, 3)]);
    }
    try {
      Interleaving(executions, grain, kInterleavings * seed + number).play();
    } catch (const ProtocolFault& fault) {
      return fmt::format("seed {}, interleaving {}: {}\n{} ranks on {}", seed, number, fault.what(), ranks, story);
    }
  }
  return {};
}

constexpr int kProtocolSeeds = 60;

TEST(SignalProtocol, HoldsInEveryInterleaving) {
  for (int seed = 0; seed < kProtocolSeeds; ++seed) ASSERT_EQ(play_random_case(seed), "");
}

TEST(SignalProtocol, HoldsForRingsInEveryInterleaving) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 3 : kProtocolSeeds); ++seed)
    ASSERT_EQ(play_random_case(seed, {}, true), "");
}

TEST(SignalProtocol, FailsWithoutAnyOneKindOfSignal) {
  for (SignalKind kind :
       {SignalKind::entered, SignalKind::stored, SignalKind::computed, SignalKind::loaded, SignalKind::vacated}) {
    int seed = 0;
    while (seed < kProtocolSeeds && play_random_case(seed, kind).empty()) ++seed;
    EXPECT_LT(seed, kProtocolSeeds) << "nothing misses the signals of kind " << static_cast<int>(kind);
  }
}

}  // namespace
}  // namespace wefft::test
