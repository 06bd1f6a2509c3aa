// Storage, kinds, padding, spheres and reshapes on the command line.
#include <cstring>

#include "cli/request/request.hpp"
#include "planner/base/json_text.hpp"
#include "planner/problem/problem_json.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

constexpr const char* kThreeBoxes = R"({"shape": [5, 6], "kind": "none", "output": {"order": "fortran"},
  "input": {"ghosts": 1, "blocks": [{"box": {"lower": [0, 0], "extent": [5, 2]}}, {},
                                    {"box": {"lower": [0, 2], "extent": [5, 4]}, "strides": [9, 1]}]}})";
constexpr const char* kHalfSphere = R"({"shape": [5, 6, 7], "kind": "r2c", "batch": 2,
  "sphere": {"lattice": [[5, 0, 0], [0, 6, 0], [0, 1, 7]], "cutoff": 2.5}})";

class LayoutFlags : public ShellTest {
 protected:
  nlohmann::json planned(const std::string& flags) const {
    const Outcome outcome = shell("wefft plan --json " + flags);
    EXPECT_TRUE(succeeds(outcome));
    return parse_json(outcome.out, "the output");
  }
};

TEST_F(LayoutFlags, SetTheProblemOverAFile) {
  write("p.json", R"({"padded_shape": [9, 9], "halo": {"widths": 1}, "input": {"ghosts": 3}})");
  cli::CommandLine line;
  line.problem_file = path("p.json");
  line.problem_flags = {{"--pad", "1.5,2"},        {"--pad-in", "real_space"}, {"--nyquist", "split"},
                        {"--numbers", "complex"},  {"--element-bytes", "8"},   {"--order", "fortran"},
                        {"--output-order", "1,0"}, {"--output-ghosts", "0,2"}, {"--interleaved", "true"},
                        {"--periodic", "true,0"},  {"--faces-only", "true"}};
  EXPECT_EQ(to_json(cli::partial_problem(line, cli::read_problem(line))),
            to_json(Problem{.input = {.order = fortran_order, .interleaved = true, .ghosts = {3}},
                            .output = {.order = {1, 0}, .ghosts = {0, 2}},
                            .numbers = Numbers::complex,
                            .element_bytes = 8,
                            .pad = {1.5, 2},
                            .pad_in = PadIn::real_space,
                            .nyquist = Nyquist::split,
                            .halo = Halo{{true, false}, false, {1}}}));
}

TEST_F(LayoutFlags, SayWhatWouldBeRight) {
  const auto plan = [&](const std::string& flags) { return shell("wefft plan --shape 8x6 " + flags); };
  EXPECT_TRUE(fails(plan("--pad 3/2"), 2, {"3/2", "1.5"}));
  EXPECT_TRUE(fails(plan("--order rows"), 2, {"rows", "fortran", "2,0,1"}));
  EXPECT_TRUE(fails(plan("--ghosts 1x1"), 2, {"1x1", "2,2,0"}));
  EXPECT_TRUE(fails(plan("--pad 2 --pad-in space"), 2, {"space", "real_space"}));
  EXPECT_TRUE(fails(plan("--whole-axis 5000000000"), 2, {"--whole-axis is 5000000000", "too large"}));
  EXPECT_TRUE(fails(plan("--faces-only"), 2, {"--faces-only", "--halo"}));
}

TEST_F(LayoutFlags, TakeTheRanksFromTheBoxes) {
  write("p.json", kThreeBoxes);
  EXPECT_EQ(planned("--problem p.json --rank 2")["input_box"]["lower"], nlohmann::json({0, 2}));
  EXPECT_TRUE(fails(shell("wefft plan --problem p.json --ranks 4"), 2, {"3", "4"}));
}

class LayoutCommands : public LayoutFlags {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  Outcome run(const std::string& flags) const { return shell("wefft run --device cpu -i a.npy -o b.npy " + flags); }

  void expect_run(const Problem& problem, Direction direction, const std::string& flags, const char* descr) const {
    const Field source = random_source(problem, direction, 1);
    save("a.npy", source, !has_real_source(problem, direction));
    ASSERT_TRUE(succeeds(run(flags + (direction == Direction::backward ? " --backward" : ""))));
    EXPECT_TRUE(holds("b.npy", reference_dft(problem, direction, source), descr)) << flags;
  }

  void expect_checked(const std::string& flags) const {
    const Outcome outcome = shell("wefft check --device cpu " + flags);
    EXPECT_TRUE(succeeds(outcome));
    EXPECT_EQ(occurrences(outcome.out, ")  ok"), 2) << outcome;
  }
};

TEST_F(LayoutCommands, FindTheShapeBeforePadding) {
  Problem problem{.shape = {5, 4}, .kind = r2c, .pad = 1.5};
  expect_run(problem, Direction::forward, "--kind r2c --pad 1.5", "<c16");
  expect_run(problem, Direction::backward, "--kind r2c --pad 1.5", "<f8");
  expect_checked("--shape 5x4 --kind r2c --pad 1.5");
  problem.pad_in = PadIn::real_space;
  expect_run(problem, Direction::backward, "--kind r2c --pad 1.5 --pad-in real_space", "<f8");

  save("a.npy", Field(1, {5, 6}), false);
  EXPECT_TRUE(fails(run("--pad 1.5"), 2, {"(5, 6)", "--pad"}));
  EXPECT_TRUE(fails(run("--padded-shape 5x6"), 2, {"a.npy", "--shape"}));
}

TEST_F(LayoutCommands, KeepTheFilesNumbersInACosineTransform) {
  Problem problem{.shape = {4, 5}, .kind = {Kind::none, Kind::dct2}};
  expect_run(problem, Direction::forward, "--kind none,dct2", "<f8");
  problem.numbers = Numbers::complex;
  expect_run(problem, Direction::forward, "--kind none,dct2", "<c16");
  EXPECT_TRUE(fails(run("--kind none,dct2 --numbers real"), 2, {"complex128", "--numbers complex"}));
}

TEST_F(LayoutCommands, ReshapeElementsOfAnyTypeBitForBit) {
  write("p.json", kThreeBoxes);
  std::string data(5 * 6 * 2, '\0');
  for (int byte = 0; byte < count(data); ++byte) data[byte] = static_cast<char>(251 - 3 * byte);
  write("a.npy", npy_bytes("{'descr': '>i2', 'fortran_order': False, 'shape': (5, 6), }", data));
  ASSERT_TRUE(succeeds(run("--problem p.json --element-bytes 2")));
  EXPECT_EQ(read("b.npy"), read("a.npy"));
  EXPECT_TRUE(fails(run("--problem p.json --element-bytes 4"), 2, {"int16", "2 bytes", "4"}));
  expect_checked("--problem p.json --element-bytes 2");
}

TEST_F(LayoutCommands, ListASpheresModesInTheOrderOfItsFile) {
  write("p.json", kHalfSphere);
  Problem problem = parse_problem(kHalfSphere, "");
  const Field grid = random_source(problem, Direction::forward, 1);
  save("a.npy", grid, false);
  ASSERT_TRUE(succeeds(run("--problem p.json --ranks 2 --wave-vectors g.npy")));
  const std::string listed = read("g.npy");
  const std::size_t start = listed.find('\n') + 1;
  std::vector<WaveVector> modes((listed.size() - start) / sizeof(WaveVector));
  std::memcpy(modes.data(), &listed[start], modes.size() * sizeof(WaveVector));
  EXPECT_EQ(occurrences(listed, "'<i4', 'fortran_order': False, 'shape': (" + std::to_string(modes.size()) + ", 3)"),
            1);

  problem.sphere = Sphere{{modes}};
  EXPECT_TRUE(holds("b.npy", reference_dft(problem, Direction::forward, grid), "<c16"));
  expect_run(problem, Direction::backward, "--problem p.json --ranks 2 --mode-order sorted", "<f8");
  expect_checked("--problem p.json --ranks 2");
}

TEST_F(LayoutCommands, HaveABaselineOnlyForCufftsOwnTransform) {
  const auto row = [&](const std::string& flags) {
    const Outcome outcome = shell("wefft bench --device cpu --json --shape 5x4 --kind r2c " + flags);
    EXPECT_TRUE(succeeds(outcome));
    return parse_json(outcome.out, "the output").at(0);
  };
  const nlohmann::json padded = row("--pad 1.5");
  EXPECT_FALSE(padded.contains("baseline_ms"));
  EXPECT_GT(padded.at("error").get<double>(), 0);
  EXPECT_TRUE(row("--order fortran --output-ghosts 1 --backward").contains("baseline_ms"));
}

}  // namespace
}  // namespace wefft::test
