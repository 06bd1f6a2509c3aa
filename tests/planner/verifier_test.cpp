// Each test breaks a sound program in one way, and expects the verifier to refuse it for that reason.
#include "planner/verify/verifier.hpp"

#include <algorithm>
#include <utility>

#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Programs sound_programs(Setting setting, Engine engine = Engine::generated, Direction direction = Direction::forward) {
  const Problem problem{.shape = {9, 8, 14}, .kind = r2c, .decomposition = {2, 2}};
  Programs programs = all_programs(make_blueprint(problem, setting.machine(4), using_engine(engine)), direction);
  verify(programs);
  return programs;
}

/// The first step of that kind of work.
template <class Work>
Work& first_work(Program& program) {
  const auto matches = [](const Step& step) { return std::holds_alternative<Work>(step.work); };
  return std::get<Work>(
      program.steps.at(std::find_if(program.steps.begin(), program.steps.end(), matches) - program.steps.begin()).work);
}

class BrokenProgram : public testing::Test {
 protected:
  explicit BrokenProgram(Programs sound) : programs(std::move(sound)) {}

  testing::AssertionResult refused_as(std::string_view reason) const {
    return throws<InternalError>([&] { verify(programs); }, {reason});
  }
  /// Verifies as a rank of an MPI job does, with only its own program.
  testing::AssertionResult refused_alone_as(std::string_view reason) const {
    return throws<InternalError>([&] { verify(programs[0]); }, {reason});
  }
  Sweep& sweep(int step) { return std::get<KernelStep>(programs[0].steps.at(step).work).sweeps.at(0); }

  Programs programs;
};

// There are three kernels. The first two store into peers, so on rank 0 they have its own piece and then a peer's.
class VerifierWithPeerStores : public BrokenProgram {
 protected:
  VerifierWithPeerStores() : BrokenProgram(sound_programs({})) {}
};

TEST_F(VerifierWithPeerStores, LoadPastTheEnd) {
  ++sweep(0).load[0].offset;
  EXPECT_TRUE(refused_as("out of bounds"));
  EXPECT_TRUE(refused_alone_as("out of bounds"));
}

TEST_F(VerifierWithPeerStores, StoreBeforeAPeersStart) {
  sweep(0).store[1].offset = -1;
  EXPECT_TRUE(refused_as("out of bounds"));
}

TEST_F(VerifierWithPeerStores, ValueLargerThanItsBuffer) {
  programs[0].target_bytes -= 16;
  EXPECT_TRUE(refused_as("bounds"));
}

TEST_F(VerifierWithPeerStores, MissingPiece) {
  sweep(0).store.pop_back();
  EXPECT_TRUE(refused_as("do not tile"));
  EXPECT_TRUE(refused_alone_as("do not tile"));
}

TEST_F(VerifierWithPeerStores, OnePieceTwiceInPlaceOfAnother) {
  sweep(1).store[1] = sweep(1).store[0];
  EXPECT_TRUE(refused_as("do not tile"));
}

TEST_F(VerifierWithPeerStores, ARankThatSkipsItsShare) {
  Sweep& skipped = sweep(0);
  skipped.box.extent[1] = 0;
  skipped.stored.reset();
  skipped.load.clear();
  skipped.store.clear();
  EXPECT_TRUE(refused_as("not each written once"));
}

TEST_F(VerifierWithPeerStores, TwoRanksWritingTheSameElements) {
  ++sweep(0).store[0].offset;
  EXPECT_TRUE(refused_as("overlap in memory"));
}

TEST_F(VerifierWithPeerStores, StridesThatFoldAPieceOntoItself) {
  Extents& strides = sweep(2).store[0].strides;
  strides[2] = strides[3];
  EXPECT_TRUE(refused_as("overlap in memory"));
}

TEST_F(VerifierWithPeerStores, LoadInAnotherOrderThanWasStored) {
  Piece& load = sweep(2).load[0];
  const Extents& extent = load.box.extent;
  const Extents c_order{load.strides[0], extent[2] * extent[3], extent[3], 1};
  load.strides = load.strides != c_order ? c_order : Extents{load.strides[0], 1, extent[1], extent[1] * extent[2]};
  for (int dim = 0; dim < 4; ++dim) sweep(2).load_form.strides[dim] = Bound::exactly(load.strides[dim]);
  EXPECT_TRUE(refused_as("where they were not written"));
}

TEST_F(VerifierWithPeerStores, StridesOtherThanTheKernelWasCompiledFor) {
  sweep(0).load_form.strides[2] = Bound::exactly(7);
  EXPECT_TRUE(refused_as("not made for"));
}

TEST_F(VerifierWithPeerStores, MorePiecesThanTheKernelTakes) {
  sweep(0).store_form.cuts.clear();
  EXPECT_TRUE(refused_as("more pieces"));
}

TEST_F(VerifierWithPeerStores, NoWaitForAPeersStores) {
  std::erase_if(programs[0].steps[1].after, [](const Dependency& after) { return after.rank == 1; });
  EXPECT_TRUE(refused_as("before they are written"));
}

TEST_F(VerifierWithPeerStores, NoWaitForItsOwnStores) {
  std::erase_if(programs[0].steps[1].after, [](const Dependency& after) { return after.rank == 0; });
  EXPECT_TRUE(refused_as("before they are written"));
  EXPECT_TRUE(refused_alone_as("before they are written"));
}

TEST_F(VerifierWithPeerStores, WaitsInACycle) {
  programs[0].steps[0].after.push_back({1, 1});
  EXPECT_TRUE(refused_as("cycle"));
}

TEST_F(VerifierWithPeerStores, WaitForAStepThatDoesNotExist) {
  programs[0].steps[0].after.push_back({0, 99});
  EXPECT_TRUE(refused_as("does not exist"));
}

TEST_F(VerifierWithPeerStores, StoreIntoARankThatDoesNotExist) {
  sweep(0).store[1].rank = 4;
  EXPECT_TRUE(refused_as("does not exist"));
}

TEST_F(VerifierWithPeerStores, LoadFromAPeer) {
  sweep(1).load[0].rank = 1;
  EXPECT_TRUE(refused_as("another rank's memory"));
}

TEST_F(VerifierWithPeerStores, TwoLiveValuesInOnePlace) {
  for (Program& program : programs) {
    program.workspace_bytes = 1 << 20;
    for (int value : {1, 2}) {
      program.values[value].buffer = Buffer::workspace;
      program.values[value].byte_offset = 0;
    }
  }
  EXPECT_TRUE(refused_as("may be in use"));
}

TEST_F(VerifierWithPeerStores, ValueThatOneRankHasElsewhere) {
  programs[2].workspace_bytes = 1 << 20;
  programs[2].values[1].buffer = Buffer::workspace;
  programs[2].values[1].byte_offset = 1 << 19;
  EXPECT_TRUE(refused_as("where the other ranks have it"));
}

TEST_F(VerifierWithPeerStores, ScratchInTheCallersSource) {
  for (Program& program : programs) {
    program.source_bytes = 1 << 20;
    program.values[2].buffer = Buffer::source;
  }
  EXPECT_TRUE(refused_as("must be preserved"));
}

TEST_F(VerifierWithPeerStores, ResultLeftInTheWorkspace) {
  for (Program& program : programs) program.values.back().buffer = Buffer::workspace;
  EXPECT_TRUE(refused_as("caller's target"));
}

TEST_F(VerifierWithPeerStores, TheCallersArraysInAnotherProcess) {
  for (Program& program : programs) program.shares_graph = false;
  EXPECT_TRUE(refused_as("caller's arrays in another process"));
}

TEST_F(VerifierWithPeerStores, ProgramsOutOfOrderOrIncomplete) {
  std::swap(programs[1], programs[2]);
  EXPECT_TRUE(refused_as("in order"));
  programs.pop_back();
  EXPECT_TRUE(refused_as("in order"));
}

TEST_F(VerifierWithPeerStores, ExtentThatTheKernelWasNotMadeFor) {
  sweep(0).extents[1] = Bound::exactly(4);
  EXPECT_TRUE(refused_as("extents that its kernel"));
}

// Ragged rows are read from the peers' memory, and copies written into it, so only edges between ranks protect them.
TEST(VerifierWithPeerLoads, NeedsEveryEdgeBetweenRanks) {
  const Problem problem{.shape = {9, 8, 12}, .kind = r2c, .decomposition = {2, 2}};
  for (Transport transport : {Transport::peer, Transport::copy}) {
    const Blueprint blueprint = make_blueprint(problem, {4}, {.transport = transport});
    Programs programs = all_programs(blueprint, Direction::backward);
    verify(programs);
    const int reader = count(programs[0].steps) - 1;
    std::erase_if(programs[0].steps[reader].after, [](const Dependency& after) { return after.rank != 0; });
    EXPECT_TRUE(throws<InternalError>([&] { verify(programs); }, {"before they are written"}));
  }
}

// A signal step comes before three kernels. Ranks 0 and 1 trade first, and then ranks 0 and 2.
class VerifierWithSignals : public BrokenProgram {
 protected:
  VerifierWithSignals() : BrokenProgram(sound_programs({Ranks::gpu_processes})) {}

  void drop_signal(int from, int step, int to) {
    std::erase(programs[from].steps[step].signals, to);
    for (Step& waiter : programs[to].steps) std::erase(waiter.after, Dependency{from, step});
  }
};

// A fast rank's stores could reach a peer that is still in the execution before, of any plan.
TEST_F(VerifierWithSignals, StoreBeforeThePeerHasEntered) {
  drop_signal(1, 0, 0);
  EXPECT_TRUE(refused_as("again before it is taken"));
  std::erase(programs[0].steps[1].signals, 1);
  EXPECT_TRUE(refused_as("of the next execution"));
}

TEST_F(VerifierWithSignals, LoadBeforeThePeerHasStored) {
  drop_signal(1, 1, 0);
  EXPECT_TRUE(throws<InternalError>([&] { verify(programs); }));
}

TEST_F(VerifierWithSignals, WaitWithoutASignal) {
  std::erase(programs[1].steps[1].signals, 0);
  EXPECT_TRUE(refused_as("not sent once"));
}

TEST_F(VerifierWithSignals, SignalThatIsNeverTaken) {
  programs[0].steps[1].signals.push_back(3);
  EXPECT_TRUE(refused_as("not taken once"));
}

TEST_F(VerifierWithSignals, SignalWithoutAnAcknowledgement) {
  programs[0].steps[0].signals.push_back(3);
  programs[3].steps[3].after.push_back({0, 0});
  EXPECT_TRUE(refused_as("again before it is taken"));
}

// The steps are three kernels, with an exchange between each two.
class VerifierWithMessages : public BrokenProgram {
 protected:
  VerifierWithMessages() : BrokenProgram(sound_programs(kOverNccl)) {}

  ExchangeStep& exchange() { return first_work<ExchangeStep>(programs[0]); }
};

TEST_F(VerifierWithMessages, ReceiveWithoutASend) {
  exchange().sends.pop_back();
  EXPECT_TRUE(refused_as("does not match"));
}

TEST_F(VerifierWithMessages, SendWithoutAReceive) {
  exchange().receives.pop_back();
  EXPECT_TRUE(refused_as("does not match"));
  EXPECT_TRUE(refused_alone_as("not each written once"));
}

TEST_F(VerifierWithMessages, SendToTheWrongPeer) {
  exchange().sends.back().peer = 3;
  EXPECT_TRUE(refused_as("does not match"));
}

TEST_F(VerifierWithMessages, SendTwice) {
  exchange().sends.push_back(exchange().sends.back());
  EXPECT_TRUE(refused_as("does not match"));
}

TEST_F(VerifierWithMessages, EmptyMessage) {
  exchange().sends.back().piece.box.extent[1] = 0;
  EXPECT_TRUE(refused_alone_as("empty"));
}

TEST_F(VerifierWithMessages, MessageWithGaps) {
  Piece& piece = exchange().sends.front().piece;
  piece.offset = 0;
  ++*std::max_element(piece.strides.begin() + 1, piece.strides.end());
  EXPECT_TRUE(refused_as("not one run"));
}

TEST_F(VerifierWithMessages, ReceivesThatOverlap) {
  --exchange().receives.back().piece.offset;
  EXPECT_TRUE(refused_as("overlap in memory"));
}

TEST_F(VerifierWithMessages, SendFromTheWrongOffset) {
  --exchange().sends.back().piece.offset;
  EXPECT_TRUE(refused_as("where they were not written"));
}

TEST_F(VerifierWithMessages, ReceiveIntoTheCallersArray) {
  const int value = exchange().receives[0].piece.value;
  for (Program& program : programs) {
    program.target_bytes = 1 << 20;
    program.values[value].buffer = Buffer::target;
  }
  EXPECT_TRUE(refused_as("caller's arrays"));
}

TEST_F(VerifierWithMessages, ReceiveOverWhatIsBeingSent) {
  const int received = exchange().receives[0].piece.value;
  for (Program& program : programs) program.values[received].byte_offset = program.values[received - 1].byte_offset;
  EXPECT_TRUE(refused_as("may be in use"));
}

TEST_F(VerifierWithMessages, SendBeforePacking) {
  programs[0].steps[1].after.clear();
  EXPECT_TRUE(refused_alone_as("before they are written"));
}

class VerifierWithCufft : public BrokenProgram {
 protected:
  VerifierWithCufft() : BrokenProgram(sound_programs({}, Engine::cufft)) {}

  LibraryStep& library() { return first_work<LibraryStep>(programs[0]); }
};

TEST_F(VerifierWithCufft, BatchStrideThatLeavesThePiece) {
  library().batch.target_stride *= 2;
  EXPECT_TRUE(refused_as("repeats with strides"));
}

TEST_F(VerifierWithCufft, BatchThatMissesALine) {
  --library().batch.count;
  EXPECT_TRUE(refused_as("does not cover"));
}

TEST_F(VerifierWithCufft, WrongLength) {
  library().transforms[0].length += 2;
  EXPECT_TRUE(refused_as("does not cover"));
}

TEST_F(VerifierWithCufft, ComplexToRealStraightFromTheSource) {
  const Problem problem{.shape = {4, 6}, .kind = {Kind::none, r2c}, .norm = Norm::none};
  programs = all_programs(make_blueprint(problem, {}, using_engine(Engine::cufft)), Direction::backward);
  library().load[0].value = 0;
  EXPECT_TRUE(refused_as("destroys the caller's source"));
}

TEST(Verifier, RefusesAStepWithoutAnyOfItsWaits) {
  for (Setting setting : kEachSetting) {
    for (Engine engine : {Engine::generated, Engine::cufft}) {
      const Programs sound = sound_programs(setting, engine, Direction::backward);
      for (int step = 1; step < count(sound[3].steps); ++step) {
        Programs programs = sound;
        programs[3].steps[step].after.clear();
        EXPECT_TRUE(throws<InternalError>([&] { verify(programs); })) << sound[3].steps[step].label;
      }
    }
  }
}

}  // namespace
}  // namespace wefft::test
