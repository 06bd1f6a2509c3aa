// Exchanges through rings: the workspace that they save, the limits that ask for them, and the links that they keep
// busy.
#include <set>

#include "planner/ir/strided_bytes.hpp"
#include "planner/model/cost.hpp"
#include "planner/model/time_model.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/verify/verifier.hpp"
#include "tests/planner/programs.hpp"
#include "wefft/ready_made.hpp"

namespace wefft::test {
namespace {

Problem large_in_place(Kind kind, const Decomposition& decomposition, const Extents& shape = {1024, 1024, 1024}) {
  return {.shape = shape, .kind = kind, .precision = f32, .decomposition = decomposition, .in_place = true};
}

double workspace_in_blocks(const Blueprint& blueprint) {
  return static_cast<double>(blueprint.workspace_bytes()) /
         static_cast<double>(blueprint.schedules.front().largest_block_bytes());
}

Machine sharing_a_gpu(Machine machine) {
  machine.gpus = {};
  return machine;
}

void verify_both_ways(const Blueprint& blueprint) {
  for (Direction direction : kBothWays) verify(all_programs(blueprint, direction));
}

TEST(Rings, KeepALargePlanInPlaceToAQuarterBlockOnEveryTransport) {
  for (const Setting& setting :
       {kEachSetting[0], kEachSetting[1], kEachSetting[3], kEachSetting[4], Setting{Ranks::gpu_processes, 4}}) {
    for (const Machine& machine : {setting.machine(8), sharing_a_gpu(setting.machine(8))}) {
      for (const Problem& problem : {large_in_place(c2c, slab), large_in_place(r2c, slab), large_in_place(c2c, {2, 4}),
                                     large_in_place(r2c, {2, 4})}) {
        SCOPED_TRACE(describe(problem) + describe(machine));
        const Blueprint blueprint = make_blueprint(problem, machine);
        EXPECT_LE(workspace_in_blocks(blueprint), 0.25);
        verify_both_ways(blueprint);
        for (Direction direction : kBothWays)
          EXPECT_EQ(cost_of(make_program(blueprint, direction, 0)).sweeps, count(blueprint.choices.grid) + 2);
      }
    }
  }
}

TEST(Rings, ServeUnevenAndEmptyBlocks) {
  for (const auto& [problem, ranks] : {std::pair{large_in_place(c2c, slab, {1001, 999, 1000}), 7},
                                       {large_in_place(r2c, slab, {5, 4099, 32768}), 8},
                                       {large_in_place(c2c, {3, 2}, {1001, 1001, 1001}), 6},
                                       {large_in_place(r2c, {3, 4}, {1001, 1001, 1500}), 12},
                                       {large_in_place(r2c, {3, 4}, {1000, 1301, 1100}), 12}}) {
    SCOPED_TRACE(describe(problem));
    const Blueprint blueprint = make_blueprint(problem, Setting{Ranks::gpu_processes}.machine(ranks));
    EXPECT_LE(workspace_in_blocks(blueprint), 0.25);
    verify_both_ways(blueprint);
  }
}

TEST(Rings, ServeTwoDimensionalSlabsWithOneSweepMore) {
  for (const Machine& machine : {Machine{4}, Machine{4, Ranks::gpu_processes}, kOverNccl.machine(3)}) {
    for (const Problem& problem :
         {large_in_place(c2c, slab, {16384, 16384}), large_in_place(r2c, slab, {32768, 32768}),
          large_in_place(r2c, slab, {20001, 18001}), large_in_place(c2c, slab, {65536, 8192})}) {
      SCOPED_TRACE(describe(problem) + describe(machine));
      const Blueprint lean = make_blueprint(problem, machine);
      const Blueprint ample = make_blueprint(problem, machine, {.workspace_limit = Index{1} << 40});
      EXPECT_LE(workspace_in_blocks(lean), 0.25);
      verify_both_ways(lean);
      for (Direction direction : kBothWays)
        EXPECT_LE(cost_of(make_program(lean, direction, 0)).sweeps,
                  cost_of(make_program(ample, direction, 0)).sweeps + 1);
    }
  }
}

TEST(Rings, ThatShufflePassTheVerifier) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 5 : 200); ++seed) {
    Random random(seed);
    Machine machine = random_machine(random);
    while (machine.ranks == 1 || machine.ranks > 8) machine = random_machine(random);
    const auto [problem, choices] = random_shuffled_plan(random, machine);
    SCOPED_TRACE(fmt::format("seed {}: {}; {}; {}", seed, describe(problem), describe(machine), to_json(choices)));
    verify_both_ways(make_blueprint(problem, machine, choices));
  }
}

TEST(LongColumnsInPlace, PassThroughSlices) {
  for (const Extents& shape : {Extents{65536, 65536}, Extents{131072, 8192}, Extents{30011, 30011}}) {
    const Blueprint lean = make_blueprint(large_in_place(c2c, {}, shape), {});
    EXPECT_LE(workspace_in_blocks(lean), 0.25) << shape[0];
    verify_both_ways(lean);
  }
}

TEST(Rings, CarryAConvolutionThroughBothItsExchanges) {
  const Blueprint blueprint = make_blueprint(convolution(large_in_place(r2c, slab)), {.ranks = 8});
  EXPECT_LE(workspace_in_blocks(blueprint), 0.25);
  verify(all_programs(blueprint));
  EXPECT_EQ(cost_of(make_program(blueprint, Direction::forward, 0)).sweeps, 5);
}

TEST(Rings, AreNoDefaultForSmallPlansOrStoredChoices) {
  EXPECT_EQ(make_blueprint(large_in_place(c2c, slab, {256, 256, 256}), {.ranks = 8}).choices.ring, 1);
  EXPECT_EQ(make_blueprint(large_in_place(c2c, slab), {.ranks = 8}, with_plain_forms({})).choices.ring, 1);
}

TEST(LongLineInPlace, TakesNoWorkspaceUnlessALimitAllowsIt) {
  for (Kind kind : {c2c, r2c}) {
    for (Index length : {Index{1} << 31, Index{1'000'000'000}, Index{3} << 28}) {
      const Problem line = large_in_place(kind, {}, {length});
      const Blueprint lean = make_blueprint(line, {});
      EXPECT_EQ(lean.workspace_bytes(), 0);
      verify_both_ways(lean);
      EXPECT_EQ(make_blueprint(line, {}, {.workspace_limit = Index{1} << 40}).choices.reversal, false);
    }
  }
}

TEST(WorkspaceLimit, GivesTheFastestPlanWithinIt) {
  const Problem problem = large_in_place(c2c, {2, 4});
  const Machine machine = sharing_a_gpu({.ranks = 8});
  const Blueprint ample = make_blueprint(problem, machine, {.workspace_limit = Index{1} << 40});
  EXPECT_EQ(ample.choices.ring, 1);
  int steps = 0;
  for (Index limit = ample.workspace_bytes(); limit >= Index{32} << 20; limit /= 2) {
    const Blueprint lean = make_blueprint(problem, machine, {.workspace_limit = limit});
    EXPECT_LE(lean.workspace_bytes(), limit);
    EXPECT_GE(lean.workspace_bytes(), limit / 2);
    const int more = count(make_program(lean, Direction::forward, 0).steps);
    EXPECT_LT(std::exchange(steps, more), more);
    EXPECT_EQ(make_blueprint(problem, machine, parse_choices(to_json(lean.choices))).workspace_bytes(),
              lean.workspace_bytes());
  }
}

TEST(WorkspaceLimit, ThatIsTooLowIsRefusedWithTheLeastThatWorks) {
  const auto plan_within = [](Index limit) {
    return make_blueprint(large_in_place(r2c, slab), {.ranks = 8}, {.workspace_limit = limit});
  };
  const Index least =
      make_blueprint(large_in_place(r2c, slab), {.ranks = 8}, {.chunks = 1, .ring = 32}).workspace_bytes();
  EXPECT_TRUE(throws<Unsupported>([&] { plan_within(least - 1); }, {fmt::format("at least {} ", least)}));
  EXPECT_EQ(plan_within(least).workspace_bytes(), least);
}

TEST(PeerOverlap, HidesTheKernelsOnBothSidesOfTheLink) {
  const Problem problem{.shape = {2048, 2048, 2048}, .precision = f32, .decomposition = slab};
  const Machine machine = Setting{Ranks::gpu_processes}.machine(8);
  const Blueprint overlapped = make_blueprint(problem, machine);
  const Blueprint plain = make_blueprint(problem, machine, {.chunks = 1});
  verify_both_ways(overlapped);
  EXPECT_LE(overlapped.workspace_bytes(), plain.workspace_bytes());
  for (Direction direction : kBothWays) {
    EXPECT_LE(modelled_ms(overlapped, direction), 29);
    EXPECT_GE(modelled_ms(plain, direction), 33);
  }
}

TEST(PeerOverlap, KeepsTheOrderOfTheAxesWhereTheChoicesHaveTheRadices) {
  const Problem problem{.shape = {512, 512, 512}, .decomposition = slab};
  const auto first_axis = [&](const Choices& choices) {
    return make_blueprint(problem, {.ranks = 8}, choices).schedules.back().nodes.front().generated_transform()->dim - 1;
  };
  Choices overlapped = make_blueprint(problem, {.ranks = 8}).choices;
  Choices plain = make_blueprint(problem, {.ranks = 8}, {.factors = {{"forward", {}}, {"backward", {}}}}).choices;
  for (int chunks : {1, 8}) {
    overlapped.chunks = plain.chunks = chunks;
    EXPECT_EQ(first_axis(overlapped), 2);
    EXPECT_EQ(first_axis(plain), 0);
  }
}

TEST(PeerOverlap, TakesNoWorkspaceFromAPlanThatGivesUpItsSource) {
  Problem fortran = large_in_place(r2c, slab, {768, 512, 2048});
  fortran.input.order = fortran_order;
  Problem ghosts = large_in_place(r2c, pencil, {2048, 2048, 1000});
  ghosts.input.ghosts = {1};
  Problem padded = large_in_place(r2c, slab, {2048, 2048, 1000});
  padded.pad = 1.5;
  for (const Problem& problem :
       {Problem{.shape = {1024, 1024, 1024}, .overwrite_source = true}, fortran, ghosts, padded}) {
    for (const Machine& machine : {Machine{8}, Machine{2, Ranks::gpu_processes}, Machine{4, Ranks::gpu_processes}}) {
      EXPECT_LE(make_blueprint(problem, machine, {.ring = 1}).workspace_bytes(),
                make_blueprint(problem, machine, {.chunks = 1, .ring = 1}).workspace_bytes())
          << describe(problem) << describe(machine);
    }
  }
}

TEST(PeerOverlap, MakesNoPartsWhereRanksShareAGpu) {
  const Problem problem{.shape = {1024, 1024, 1024}, .precision = f32};
  for (Ranks driven_as : {Ranks::local, Ranks::gpu_processes}) {
    const Blueprint blueprint = make_blueprint(problem, sharing_a_gpu({8, driven_as}));
    for (const Step& step : make_program(blueprint, Direction::forward, 0).steps) EXPECT_EQ(step.chunks, 1);
  }
}

// The rank's array, its ring and the signals all pass from one part to the next, so no wait is there for nothing.
TEST(Rings, AreRefusedByTheVerifierWithoutAnyWaitForAPeer) {
  const Problem problem = large_in_place(r2c, {2, 2}, {32, 32, 62});
  const Programs sound = all_programs(make_blueprint(problem, {.ranks = 4}, {.chunks = 2, .ring = 2}));
  int waits = 0;
  int missed = 0;
  for (int step = 0; step < count(sound[0].steps); ++step) {
    Programs broken = sound;
    const auto is_remote = [](const Dependency& after) { return after.rank != 0; };
    if (std::erase_if(broken[0].steps[step].after, is_remote) == 0) continue;
    ++waits;
    missed += throws<InternalError>([&] { verify(broken); }) ? 1 : 0;
  }
  EXPECT_GT(waits, 10);
  EXPECT_EQ(missed, waits);
}

std::set<Index> bytes_of(const Piece& piece, const Element& element) {
  std::set<Index> bytes;
  for (Index point = 0; point < volume(piece.box) * element.bytes(); ++point) {
    Index offset = piece.offset;
    for (Index dim = 0, rest = point / element.bytes(); dim < count(piece.strides); rest /= piece.box.extent[dim++])
      offset += rest % piece.box.extent[dim] * piece.strides[dim];
    bytes.insert(offset * element.bytes() + point % element.bytes());
  }
  return bytes;
}

TEST(StridedBytes, NeverMissPiecesThatMeet) {
  Random random(1);
  int kept_apart_in_rows = 0;
  for (int round = 0; round < 3000; ++round) {
    const Index pitch = random.between(4, 8);
    const auto any_piece = [&] {
      const Index row = pitch * random.pick({1, 1, 2}) + random.pick({0, 0, 0, 1});
      return Piece{{{0, 0}, {random.between(1, 4), random.between(1, 3)}}, 0, 0, random.between(0, 12), {row, 1}};
    };
    const Piece a = any_piece();
    const Piece b = any_piece();
    const Element of_a{f32, random.one_in(2)};
    const Element of_b{f32, random.one_in(2)};
    const std::set<Index> in_a = bytes_of(a, of_a);
    const std::set<Index> in_b = bytes_of(b, of_b);
    if (StridedBytes(a, of_a).may_meet({b, of_b})) continue;
    EXPECT_TRUE(std::ranges::none_of(in_a, [&](Index byte) { return in_b.contains(byte); })) << round;
    if (*in_a.rbegin() > *in_b.begin() && *in_b.rbegin() > *in_a.begin()) ++kept_apart_in_rows;
  }
  EXPECT_GT(kept_apart_in_rows, 100);
}

}  // namespace
}  // namespace wefft::test
