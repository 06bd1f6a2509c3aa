// Choices: as JSON, as the caller fixes them, and as the planner fills them in.
#include "planner/problem/choices_json.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Blueprint plan_with(std::string_view choices, const Problem& problem = {.shape = {16, 12, 20}}) {
  return make_blueprint(problem, {.ranks = 4}, parse_choices(choices));
}

template <class Expected = BadRequest>
testing::AssertionResult choices_refused(std::string_view choices, std::initializer_list<std::string_view> phrases) {
  return throws<Expected>([&] { plan_with(choices); }, phrases);
}

TEST(ChoicesJson, KeepsEveryField) {
  const Tile tile{
      .radices = {4, 8}, .threads_per_line = 4, .lines = 16, .vector_width = 2, .resident_blocks = 3, .padded = false};
  const Choices original{.grid = {2, 3},
                         .transport = Transport::copy,
                         .engines = {Engine::cufft, Engine::automatic, Engine::generated},
                         .orders = {{0, 2, 1}, {1, 0, 2}},
                         .row_alignment = 64,
                         .plane_lead = 3,
                         .tiles = {{"backward.1", tile}}};
  const Choices copy = parse_choices(to_json(original));
  EXPECT_EQ(copy.grid, original.grid);
  EXPECT_EQ(copy.transport, original.transport);
  EXPECT_EQ(copy.engines, original.engines);
  EXPECT_EQ(copy.orders, original.orders);
  EXPECT_EQ(copy.row_alignment, original.row_alignment);
  EXPECT_EQ(copy.plane_lead, original.plane_lead);
  EXPECT_TRUE(copy.tiles == original.tiles);
}

TEST(ChoicesJson, LeavesMissingKeysOpen) {
  for (std::string_view text : {"", "{}"}) EXPECT_EQ(to_json(parse_choices(text)), to_json(Choices{}));
}

TEST(ChoicesJson, NamesWhatIsWrong) {
  EXPECT_TRUE(choices_refused(R"({"grid": [2, 2])", {"choices"}));
  EXPECT_TRUE(choices_refused("[]", {"object"}));
  EXPECT_TRUE(choices_refused(R"({"gird": [4]})", {"gird", "grid"}));
  EXPECT_TRUE(choices_refused(R"({"grid": [2, 2.5]})", {"grid[1]", "2.5"}));
  EXPECT_TRUE(choices_refused(R"({"grid": [4294967300]})", {"4294967300"}));
  EXPECT_TRUE(choices_refused(R"({"engines": ["fftw"]})", {"fftw", "cufft"}));
  EXPECT_TRUE(choices_refused(R"({"tiles": {"forward.0": {"line": 1}}})", {"forward.0", "'line'"}));
  EXPECT_TRUE(choices_refused(std::string(40, '[') + std::string(40, ']'), {"32"}));
}

TEST(FixedChoices, AreKept) {
  const Choices choices = plan_with(R"({"grid": [1, 4], "transport": "copy", "row_alignment": 32,
                                        "engines": ["generated", "cufft", "auto"]})")
                              .choices;
  EXPECT_EQ(choices.grid, (std::vector{1, 4}));
  EXPECT_EQ(choices.transport, Transport::copy);
  EXPECT_EQ(choices.row_alignment, 32);
  EXPECT_EQ(choices.engines, (std::vector{Engine::generated, Engine::cufft, Engine::generated}));
}

TEST(FixedChoices, ATileIsKept) {
  const Choices choices =
      plan_with(R"({"tiles": {"forward.2": {"radices": [5, 4], "threads_per_line": 4, "lines": 8}}})").choices;
  EXPECT_TRUE(choices.tiles.at("forward.2") == (Tile{.radices = {5, 4}, .threads_per_line = 4, .lines = 8}));
}

TEST(FixedChoices, AreRefusedWhereTheyDoNotFit) {
  EXPECT_TRUE(choices_refused(R"({"grid": [3]})", {"3", "4 ranks"}));
  EXPECT_TRUE(choices_refused(R"({"engines": ["cufft", "cufft"]})", {"2 engines", "3 axes"}));
  EXPECT_TRUE(choices_refused(R"({"orders": [[0, 0, 0, 0]]})", {"order"}));
  EXPECT_TRUE(choices_refused(R"({"row_alignment": 24})", {"24", "power of two"}));
  EXPECT_TRUE(choices_refused(R"({"tiles": {"forward.7": {}}})", {"forward.7"}));
  EXPECT_TRUE(choices_refused<Unsupported>(R"({"transport": "nccl"})", {"nccl", "one process", "auto"}));
}

TEST(FixedChoices, ATileThatCannotRunIsRefused) {
  for (const char* tile : {R"({})", R"({"radices": [4, 4]})", R"({"radices": [0, 20]})",
                           R"({"radices": [4, 5], "lines": 0})", R"({"radices": [4, 5], "threads_per_line": 0})",
                           R"({"radices": [4, 5], "vector_width": 0})", R"({"radices": [4, 5], "resident_blocks": 0})",
                           R"({"radices": [4, 5], "threads_per_line": 4, "lines": 2147483647})"}) {
    EXPECT_TRUE(choices_refused(fmt::format(R"({{"tiles": {{"forward.2": {}}}}})", tile), {"forward.2"})) << tile;
  }
}

TEST(FixedChoices, CannotOverrideTheProblemsGrid) {
  const Problem slabs{.shape = {8, 8, 8}, .decomposition = slab};
  EXPECT_TRUE(throws<BadRequest>([&] { plan_with(R"({"grid": [2, 2]})", slabs); }, {"2x2", "automatic"}));
}

TEST(GivenChoices, RadicesWhoseProductOverflowsAreRefused) {
  const Choices choices{.tiles = {{"forward.0", {.radices = std::vector(13, 32)}}}};
  EXPECT_TRUE(throws<BadRequest>([&] { make_blueprint({.shape = {83}}, {}, choices); }, {"more points than"}));
}

TEST(OpenChoices, GiveCufftNoLength) {
  const Blueprint blueprint = plan_with("", {.shape = {kPrimeBeyondBlocks, 131, 2 * Index{3 * 5 * 7 * 13}}});
  EXPECT_EQ(blueprint.choices.engines, std::vector(3, Engine::generated));
  EXPECT_TRUE(blueprint.notes.empty());
}

TEST(OpenChoices, JoinLargePlanesOnlyWhereMemoryIsSlow) {
  const auto lead = [](const Problem& problem, Index gigabytes_per_s) {
    Machine machine;
    machine.gpu.memory_bytes_per_s = gigabytes_per_s * kGigabyte;
    return make_blueprint(problem, machine, kWholeAxes).choices.plane_lead;
  };
  EXPECT_EQ(lead({.shape = {64, 512, 512}, .kind = r2c}, 3350), 6);
  EXPECT_EQ(lead({.shape = {64, 512, 512}, .kind = r2c}, 4800), 0);
  EXPECT_EQ(lead({.shape = {64, 2048, 2048}, .kind = r2c}, 3350), 0);
  EXPECT_GT(lead({.shape = {64, 256, 256}, .kind = r2c}, 4800), 0);
  EXPECT_GT(lead({.shape = {64, 512, 512}}, 4800), 0);
  EXPECT_EQ(lead({.shape = {64, 768, 768}}, 3350), 2);
  EXPECT_EQ(lead({.shape = {64, 768, 768}}, 4800), 0);
}

TEST(OpenChoices, TakeTheTransportOfTheSetting) {
  const Transport expected[] = {Transport::peer, Transport::copy, Transport::nccl, Transport::mpi, Transport::peer};
  for (int index = 0; index < 5; ++index) {
    const Machine machine = kEachSetting[index].machine(2);
    EXPECT_EQ(make_blueprint({.shape = {4, 4}}, machine).choices.transport, expected[index]);
  }
}

TEST(OpenChoices, PlanOptionsOverrideThemUnlessAutomatic) {
  const Choices given = parse_choices(R"({"engines": ["cufft"], "transport": "copy"})");
  EXPECT_EQ(to_json(with_options(given, Engine::automatic, Transport::automatic)), to_json(given));
  const Choices overridden = with_options(given, Engine::generated, Transport::peer);
  EXPECT_EQ(overridden.engines, std::vector{Engine::generated});
  EXPECT_EQ(overridden.transport, Transport::peer);
}

}  // namespace
}  // namespace wefft::test
