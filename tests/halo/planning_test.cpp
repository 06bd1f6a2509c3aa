// Halos in the planner: their rules, their programs, and what the verifier makes of damaged ones.
#include "build_config.hpp"
#include "cli/inspect/program_json.hpp"
#include "codegen/kernel_source.hpp"
#include "planner/model/cost.hpp"
#include "planner/model/time_model.hpp"
#include "planner/print/program_printer.hpp"
#include "planner/verify/verifier.hpp"
#include "tests/halo/random_halo.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

constexpr Setting kMixed{Ranks::gpu_processes, 2};

std::vector<std::string> labels_of(const Problem& problem, const Machine& machine, Direction direction) {
  std::vector<std::string> labels;
  for (const Step& step : make_program(make_blueprint(problem, machine), direction, 0).steps)
    labels.push_back(step.label);
  return labels;
}

TEST(HaloPlanning, RandomProblemsVerifyWithOneSourceForAllRanks) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 30 : 240); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int ranks = random.pick({1, 2, 3, 4, 6, 8});
    Problem type{.shape = Extents(random.pick({1, 2, 2, 3, 3, 4})), .batch = random.between(1, 2)};
    type.wire = random.pick({Wire::full, Wire::full, Wire::bf16});
    const Setting setting{random.pick({Ranks::local, Ranks::gpu_processes, Ranks::cpu_processes}),
                          random.pick({1, 2, 3, 8})};
    const Blueprint blueprint = make_blueprint(random_halo(random, type, ranks), setting.machine(ranks));
    for (Direction direction : kBothWays) {
      const Programs programs = all_programs(blueprint, direction);
      ASSERT_NO_THROW(verify(programs));
      ASSERT_NO_THROW(verify(programs.back()));
      for (int step = 0; step < count(programs[0].steps); ++step) {
        EXPECT_EQ(generate_kernel(programs[0].steps[step]).text, generate_kernel(programs.back().steps[step]).text);
      }
    }
  }
}

TEST(HaloPlanning, RandomStagesVerify) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 20 : 240); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int ranks = random.pick({1, 2, 3, 4, 6, 8});
    const Problem type{.shape = Extents(random.between(1, 3)),
                       .numbers = random.pick({Numbers::real, Numbers::complex})};
    const Setting setting{random.pick({Ranks::local, Ranks::gpu_processes, Ranks::cpu_processes}),
                          random.pick({1, 2, 3, 8})};
    const Problem problem = around_round_trip(random, random_halo(random, type, ranks));
    ASSERT_NO_THROW(verify(all_programs(make_blueprint(problem, setting.machine(ranks)), Direction::forward)));
  }
}

TEST(HaloPlanning, TheBoundsOfAGridHoldForEveryRank) {
  for (Index length = 1; length <= 12; ++length) {
    for (int parts = 1; parts <= 7; ++parts) {
      for (Index width = 1; width <= 14; ++width) {
        const Problem problem{.shape = {length},
                              .decomposition = {parts},
                              .input = {.ghosts = {width}, .upper_ghosts = {parts % 2 == 0 ? width : length % width}},
                              .halo = Halo{.periodic = {(length + width) % 3 > 0}}};
        const Neighbourhood halo(problem, grid_distribution({parts}, 2));
        for (int rank = 0; rank < parts; ++rank) {
          ContactBounds own{.neighbours = count(halo.neighbours_of(rank))};
          for (const Contact& contact : halo.held_by(rank))
            own.held += contact.owner == rank ? 0 : volume(contact.ghosts);
          for (const Contact& contact : halo.served_by(rank))
            own.served += contact.holder == rank ? 0 : volume(contact.ghosts);
          const ContactBounds most = halo.bounds();
          ASSERT_TRUE(own.held <= most.held && own.served <= most.served && own.neighbours <= most.neighbours)
              << length << " points on " << parts << " ranks, width " << width;
        }
      }
    }
  }
}

TEST(HaloPlanning, HasOnlyTheStepsThatItsTransportsNeed) {
  using Labels = std::vector<std::string>;
  const Problem problem = brick_halo({2, 2});
  EXPECT_EQ(labels_of(brick_halo({1}), {}, Direction::forward), Labels{"fill"});
  EXPECT_EQ(labels_of(brick_halo({1}), {}, Direction::backward), Labels{"add"});
  EXPECT_EQ(labels_of(problem, Setting{}.machine(4), Direction::forward), Labels{"fill"});
  EXPECT_EQ(labels_of(problem, Setting{}.machine(4), Direction::backward), (Labels{"pack", "add"}));
  EXPECT_EQ(labels_of(problem, kOverNccl.machine(4), Direction::forward), (Labels{"pack", "nccl exchange", "unpack"}));
  EXPECT_EQ(labels_of(problem, Setting{Ranks::gpu_processes}.machine(4), Direction::forward),
            (Labels{"enter", "pack", "unpack"}));
  EXPECT_EQ(labels_of(problem, kMixed.machine(4), Direction::backward),
            (Labels{"enter", "pack", "nccl exchange", "add"}));
  EXPECT_EQ(make_blueprint(brick_halo({1}), {}).schedules[1].workspace_bytes, 0);
}

TEST(HaloPlanning, UsesPeersPairByPair) {
  const Blueprint blueprint = make_blueprint(brick_halo({4}), kMixed.machine(4));
  EXPECT_EQ(blueprint.choices.transport, Transport::peer_and_nccl);
  const Program program = make_program(blueprint, Direction::forward, 1);
  EXPECT_EQ(program.steps[1].signals, std::vector{0});
  const auto& exchange = std::get<ExchangeStep>(program.steps[2].work);
  ASSERT_EQ(exchange.sends.size(), 1U);
  EXPECT_EQ(exchange.sends[0].peer, 2);
  EXPECT_EQ(cost_of(program).sent_bytes, 2 * 2 * 14 * 18 * 8);
  EXPECT_EQ(cost_of(program).exchanges, 1);
  EXPECT_TRUE(
      throws<Unsupported>([] { make_blueprint(brick_halo({4}), kMixed.machine(4), {.transport = Transport::peer}); },
                          {"cannot join ranks 1 and 2", "peer+nccl"}));

  // No layer crosses the side of the grid along which the nodes lie.
  Problem within_nodes = brick_halo({2, 2});
  within_nodes.halo->widths = {0, 2, 2};
  EXPECT_EQ(make_blueprint(within_nodes, kMixed.machine(4)).choices.transport, Transport::peer);
}

TEST(HaloPlanning, ARankAmongAMillionKnowsOnlyItsNeighbours) {
  const Problem problem{.shape = {256, 256, 256, 256}, .input = {.ghosts = {1}}, .halo = Halo{}};
  const Blueprint blueprint = make_blueprint(problem, Setting{Ranks::gpu_processes, 8}.machine(1 << 20));
  EXPECT_EQ(blueprint.choices.grid, (std::vector{32, 32, 32, 32}));
  const Program program = make_program(blueprint, Direction::forward, 123457);
  verify(program);
  EXPECT_EQ(program.steps[1].signals.size() + std::get<ExchangeStep>(program.steps[2].work).sends.size(), 80U);
  EXPECT_EQ(program.workspace_bytes, 2 * (10 * 10 * 10 * 10 - 8 * 8 * 8 * 8) * 16);
}

TEST(HaloPlanning, AnAutomaticGridSplitsTheAxesThatTradeLeast) {
  const Problem problem{.shape = {64, 64, 64}, .input = {.ghosts = {2, 0, 2}}, .halo = Halo{}};
  EXPECT_EQ(make_blueprint(problem, Setting{}.machine(8)).choices.grid, (std::vector{1, 8}));
}

TEST(HaloPlanning, IsPrintedAndModelled) {
  Problem problem = brick_halo({2, 2});
  const Blueprint blueprint = make_blueprint(problem, kOverNccl.machine(4));
  const Program program = make_program(blueprint, Direction::backward, 0);
  const std::string text = to_pseudocode(blueprint, program);
  for (const char* phrase : {"halo", "value inbox", "step 2: add", "result[0:2, 0:2, 0:2] += ", "finish"}) {
    EXPECT_NE(text.find(phrase), std::string::npos) << phrase << " is not in " << text;
  }
  EXPECT_NE(to_json(blueprint, program).find(R"("moves":[{"target":{)"), std::string::npos);

  problem.shape = {512, 512, 512};
  const double full_ms = modelled_ms(make_blueprint(problem, kOverNccl.machine(4)), Direction::forward);
  problem.wire = Wire::f32;
  EXPECT_LT(modelled_ms(make_blueprint(problem, kOverNccl.machine(4)), Direction::forward), 0.7 * full_ms);
}

TEST(HaloPlanning, RefusesBadProblemsByName) {
  const auto refuses = [](const std::function<void(Problem&)>& change,
                          std::initializer_list<std::string_view> phrases) {
    Problem problem = brick_halo({1});
    change(problem);
    return throws<BadRequest>([&] { make_blueprint(problem, {}); }, phrases);
  };
  EXPECT_TRUE(refuses([](Problem& p) { p.kind = r2c; }, {"r2c", "transforms nothing"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.kind = {c2c, Kind::none, Kind::none}; }, {"c2c", "transforms nothing"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.pad = 1.5; }, {"no padding"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.output.ghosts = {2}; }, {"leave the output"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.input.ghosts = {}; }, {"no ghosts"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.halo->periodic = {true, false}; }, {"2 periodicities for 3 axes"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.halo->periodic = {}; }, {"0 periodicities"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.halo->widths = {1, 1}; }, {"2 widths for 3 axes"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.halo->widths = {1, 3, 1}; }, {"axis 1 is 3", "2 ghost layer"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.halo->widths = {-1}; }, {"axis 0 is -1"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.halo->widths = {0}; }, {"widths are 0"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.input.ghosts = {5000}; }, {"periodic images", "narrower"}));
}

class HaloVerifier : public testing::Test {
 protected:
  // Its steps are enter, pack, exchange, and unpack or add.
  testing::AssertionResult catches(Direction direction, const std::function<void(Programs&)>& damage,
                                   std::string_view complaint) const {
    Programs programs = all_programs(blueprint_, direction);
    verify(programs);
    damage(programs);
    return throws<InternalError>([&] { verify(programs); }, {complaint});
  }

  static std::vector<Move>& moves(Program& program, int step) {
    return std::get<MoveStep>(program.steps[step].work).moves;
  }

 private:
  Blueprint blueprint_ = make_blueprint(brick_halo({2, 2}), kMixed.machine(4));
};

TEST_F(HaloVerifier, CatchesWrongMoves) {
  constexpr Direction kFill = Direction::forward;
  constexpr Direction kAdd = Direction::backward;
  EXPECT_TRUE(catches(
      kFill, [](Programs& all) { moves(all[0], 3).pop_back(); }, "do not each take part once"));
  EXPECT_TRUE(catches(
      kFill, [](Programs& all) { moves(all[1], 1).pop_back(); }, "nothing writes"));
  EXPECT_TRUE(catches(
      kFill, [](Programs& all) { ++moves(all[0], 1)[0].sources[0].offset; }, "does not hold them"));
  EXPECT_TRUE(catches(
      kFill, [](Programs& all) { ++moves(all[0], 1)[0].target.box.lower[3]; }, "their images"));
  EXPECT_TRUE(catches(
      kFill, [](Programs& all) { ++moves(all[0], 3)[0].sources[0].offset; }, "where they were not written"));
  EXPECT_TRUE(catches(
      kAdd, [](Programs& all) { moves(all[2], 3)[0].sources.pop_back(); }, "not each read once"));
  EXPECT_TRUE(catches(
      kAdd, [](Programs& all) { moves(all[2], 3).push_back(moves(all[2], 3)[0]); }, "once"));
  EXPECT_TRUE(catches(
      kAdd, [](Programs& all) { std::swap(moves(all[0], 3)[0].sources[0], moves(all[0], 3)[0].sources[1]); },
      "drops the cells"));
  EXPECT_TRUE(catches(
      kAdd, [](Programs& all) { all[0].halo->started_steps = 4; }, "before the finish"));
}

TEST_F(HaloVerifier, CatchesWrongOrdersAndMessages) {
  const auto without_waits = [](int step) {
    return [step](Programs& all) {
      for (Program& program : all) {
        std::erase_if(program.steps[step].after, [&](const Dependency& after) { return after.rank != program.rank; });
      }
    };
  };
  for (Direction direction : kBothWays) {
    EXPECT_TRUE(catches(direction, without_waits(3), "before they are written"));
    EXPECT_TRUE(catches(direction, without_waits(1), "may be in use"));
    EXPECT_TRUE(catches(
        direction, [](Programs& all) { std::get<ExchangeStep>(all[0].steps[2].work).sends.pop_back(); },
        "does not match"));
  }
}

TEST(HaloLimits, RefuseWhatWouldTakeMinutesToPlan) {
  const auto is_refused = [](const Problem& problem, int ranks, std::string_view limit) {
    return throws<BadRequest>([&] { make_blueprint(problem, {.ranks = ranks}); }, {limit, "narrower"});
  };
  Problem problem{.shape = {64, 64, 64}, .input = {.ghosts = {700}}, .halo = Halo{}};
  EXPECT_TRUE(is_refused(problem, 4096, "32768 pieces"));
  problem.decomposition = {16, 16, 16};
  problem.input.ghosts = {30};
  EXPECT_TRUE(is_refused(problem, 4096, "2^23"));
  for (Index ghosts : {12, 20, 24}) {
    problem.input.ghosts = {ghosts};
    EXPECT_NO_THROW(make_blueprint(problem, {.ranks = 4096}));
  }

  const Blueprint wrapped = make_blueprint({.shape = Extents(6, 8), .input = {.ghosts = {9}}, .halo = Halo{}}, {});
  EXPECT_TRUE(throws<BadRequest>([&] { make_program(wrapped, Direction::backward, 0); }, {"2^18 boxes"}));

  Problem listed{.shape = {2, 2, 1025}, .input = {.ghosts = {20, 20, 10'000}}, .halo = Halo{}};
  for (Index rank = 0; rank < 1024; ++rank)
    listed.input.blocks.push_back({{{0, 0, rank}, {2, 2, rank < 1023 ? 1 : 2}}});
  EXPECT_TRUE(is_refused(listed, 1024, "2^22 pieces"));
}

}  // namespace
}  // namespace wefft::test
