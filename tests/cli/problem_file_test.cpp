#include "cli/request/request.hpp"
#include "planner/base/json_text.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/problem/problem_keys.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/errors.hpp"

namespace wefft::test {
namespace {

testing::AssertionResult refuses(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return throws<BadRequest>([&] { parse_problem(text, "p.json"); }, phrases);
}

TEST(ShortForms, ReadSizesInBinaryAndDecimalUnits) {
  for (const auto& [text, bytes] : std::map<std::string, std::int64_t>{
           {"7", 7}, {"7B", 7}, {"2k", 2048}, {"1.5 MiB", 3 << 19}, {"3GB", 3'000'000'000}, {"1tib", 1LL << 40}})
    EXPECT_EQ(parse_bytes(text), bytes) << text;
  for (const char* text : {"", "GB", "1ib", "1ki", "1kbb", "1PB", "-1", "nan", "1e9TB"})
    EXPECT_THROW(parse_bytes(text), BadRequest) << text;
}

struct Anything {
  template <class Member>
  operator Member() const {
    return {};
  }
};

// An aggregate takes at most one initialiser for each member.
template <class Aggregate, class... Initialisers>
constexpr std::size_t members_in() {
  if constexpr (requires { Aggregate{Initialisers()..., Anything()}; }) {
    return members_in<Aggregate, Initialisers..., Anything>();
  } else {
    return sizeof...(Initialisers);
  }
}

TEST(ProblemKeys, HaveARowForEveryMember) {
  EXPECT_EQ(names_of(problem_keys()).size(), members_in<Problem>());
  EXPECT_EQ(names_of(problem_keys(), "input.").size(), members_in<Storage>());
  EXPECT_EQ(names_of(problem_keys(), "output.").size(), members_in<Storage>());
  EXPECT_EQ(names_of(problem_keys(), "sphere.").size(), members_in<Sphere>());
  EXPECT_EQ(names_of(problem_keys(), "halo.").size(), members_in<Halo>());
  EXPECT_EQ(operator_keys().size(), members_in<Operator>());
  EXPECT_EQ(port_keys().size(), members_in<Port>());
}

using ProblemFile = ShellTest;

TEST_F(ProblemFile, KeepsEveryMemberThroughJson) {
  const Problem problem = parse_problem(to_json(Problem{.shape = {4, 5, Index{1} << 33},
                                                        .kind = {Kind::none, c2c, r2c},
                                                        .precision = f32,
                                                        .batch = 7,
                                                        .norm = Norm::ortho,
                                                        .decomposition = {2, 3},
                                                        .output_distribution = OutputDistribution::input,
                                                        .whole_axis = 1,
                                                        .in_place = true,
                                                        .overwrite_source = true}),
                                        "p.json");
  EXPECT_EQ(problem.shape, (Extents{4, 5, Index{1} << 33}));
  EXPECT_EQ(problem.kind.list, (std::vector{Kind::none, c2c, r2c}));
  EXPECT_EQ(problem.precision, f32);
  EXPECT_EQ(problem.batch, 7);
  EXPECT_EQ(problem.norm, Norm::ortho);
  EXPECT_EQ(problem.decomposition.grid, (std::vector{2, 3}));
  EXPECT_EQ(problem.output_distribution, OutputDistribution::input);
  EXPECT_EQ(problem.whole_axis, 1);
  EXPECT_TRUE(problem.in_place && problem.overwrite_source);
  EXPECT_EQ(parse_problem(to_json(Problem{.shape = {2, 2}, .decomposition = slab}), "").decomposition.scheme, slab);
}

TEST_F(ProblemFile, TakesWhatPeopleType) {
  const Problem problem = parse_problem(
      "\xEF\xBB\xBF// as on the command line\r\n"
      R"({"shape": "064x48", "kind": "none,r2c", /* one row */ "decomposition": "4x1", "in-place": true})"
      "\r\n",
      "p.json");
  EXPECT_EQ(to_json(problem),
            to_json(Problem{.shape = {64, 48}, .kind = {Kind::none, r2c}, .decomposition = {4, 1}, .in_place = true}));
}

TEST_F(ProblemFile, NamesTheKeyAndTheValidChoices) {
  EXPECT_TRUE(refuses(R"({"shap": [4, 4]})", {"p.json", "'shap'", "shape, kind, precision"}));
  EXPECT_TRUE(refuses(R"({"precision": 64})", {"p.json", "'precision'", "f32", "64"}));
  EXPECT_TRUE(refuses(R"({"norm": "unitary"})", {"'norm'", "unitary", "ortho"}));
  EXPECT_TRUE(refuses(R"({"shape": [4, 4.5]})", {"'shape'", "whole number", "4.5"}));
  EXPECT_TRUE(refuses(R"({"shape": "4,4"})", {"'shape'", "64x48x32"}));
  EXPECT_TRUE(refuses(R"({"batch": -1})", {"'batch'", "negative"}));
  EXPECT_TRUE(refuses(R"({"decomposition": [4294967298]})", {"'decomposition'", "too large"}));
  EXPECT_TRUE(refuses(R"({"in_place": "yes"})", {"'in_place'", "true or false"}));
  EXPECT_TRUE(refuses(R"({"batch": 2, "batch": 3})", {"'batch'", "twice"}));
  EXPECT_TRUE(refuses("[64, 48]", {"p.json", "object"}));
  EXPECT_TRUE(refuses("{\n\"batch\": 2,\n}", {"p.json", "line 3"}));
}

TEST_F(ProblemFile, KeepsStoragePaddingSpheresAndHalos) {
  const Problem given{
      .shape = {4, 5, 6},
      .input = {.blocks = {{{{0, 1, 2}, {3, 4, 0}}, {7, 8, Index{1} << 40}, 9}, {}},
                .order = {2, 0, 1},
                .interleaved = true,
                .ghosts = {1, 0, 2}},
      .output = {.order = fortran_order},
      .numbers = Numbers::real,
      .element_bytes = 2,
      .pad = {4.0 / 3, 1, 0.1 + 2.2},
      .padded_shape = {6, 7, 8},
      .pad_in = PadIn::real_space,
      .nyquist = Nyquist::split,
      .sphere = Sphere{{{{0, -1, 2}, {3, 4, -5}}, {}}, {{{1e-300, 2, 3}, {}, {4, 5, 1.0 / 7}}}, 0.3, {-0.1, 0, 1}},
      .halo = Halo{{true, false, true}, false, {3}}};
  const Problem read = parse_problem(to_json(given), "p.json");
  ASSERT_EQ(read.input.blocks.size(), 2U);
  EXPECT_TRUE(read.input.blocks[0].box == given.input.blocks[0].box && read.input.blocks[1].box == Box());
  EXPECT_EQ(read.input.blocks[0].strides, given.input.blocks[0].strides);
  EXPECT_EQ(read.input.blocks[0].batch_stride, 9);
  EXPECT_EQ(read.input.order.axes, given.input.order.axes);
  EXPECT_TRUE(read.input.interleaved && !read.output.interleaved);
  EXPECT_EQ(read.input.ghosts, given.input.ghosts);
  EXPECT_EQ(read.output.order.named, fortran_order);
  EXPECT_EQ(read.numbers, Numbers::real);
  EXPECT_EQ(read.element_bytes, 2);
  EXPECT_EQ(read.pad.list, given.pad.list);
  EXPECT_EQ(read.padded_shape, given.padded_shape);
  EXPECT_EQ(read.pad_in, PadIn::real_space);
  EXPECT_EQ(read.nyquist, Nyquist::split);
  ASSERT_TRUE(read.sphere && read.halo);
  EXPECT_EQ(read.sphere->wave_vectors, given.sphere->wave_vectors);
  EXPECT_EQ(read.sphere->lattice, given.sphere->lattice);
  EXPECT_EQ(read.sphere->cutoff, 0.3);
  EXPECT_EQ(read.sphere->k_point, given.sphere->k_point);
  EXPECT_EQ(read.halo->periodic, given.halo->periodic);
  EXPECT_FALSE(read.halo->corners);
  EXPECT_EQ(read.halo->widths, Extents{3});
}

// Saved tunings and plan files are found by this text.
TEST_F(ProblemFile, LeavesOutWhatAPlainProblemDoesNotUse) {
  EXPECT_EQ(to_json(Problem{.shape = {4, 6}}),
            R"({"batch":1,"decomposition":"auto","in_place":false,"kind":["c2c"],"norm":"backward",)"
            R"("output_distribution":"transposed","overwrite_source":false,"precision":"f64","shape":[4,6],)"
            R"("whole_axis":null,"wire":"full"})");
}

TEST_F(ProblemFile, WritesEveryKeyAsStoredFilesHaveIt) {
  for (
      const char* text :
      {R"({"batch":2,"decomposition":[2,1],"element_bytes":4,"halo":{"corners":false,"periodic":[],"widths":[1]},)"
       R"("in_place":true,"input":{"blocks":[{"batch_stride":9,"box":{"extent":[4],"lower":[]},"strides":[-1]},{}],)"
       R"("ghosts":[1],"interleaved":true,"order":[1,0]},"kind":["dct2","r2c"],"norm":"ortho","numbers":"real",)"
       R"("nyquist":"split","output":{"order":"fortran"},"output_distribution":"input","overwrite_source":true,)"
       R"("pad":[1.5,2.0],"pad_in":"real_space","padded_shape":[6,9],"pipeline":["forward",{"body":"","name":"apply"},)"
       R"({"body":"b","declarations":"d","inputs":2,"line_axis":0,"name":"n","outputs":0,"ports":[{"name":""},)"
       R"({"axis":1,"bytes":8,"count":2,"name":"p","role":"table","type":"complex","type_name":"T","value":0.0}],)"
       R"("space":"real"}],"precision":"f32","shape":[4,6],"sphere":{"cutoff":0.5,"k_point":[0.0,0.0,0.25],)"
       R"("lattice":[[1.0,0.0,0.0],[0.0,2.0,0.0],[0.0,0.0,3.0]],"wave_vectors":[[[0,-1,2]],[]]},"whole_axis":0,)"
       R"("wire":"bf16"})",
       R"({"batch":1,"decomposition":"slab","halo":{},"in_place":false,"kind":["c2c"],"norm":"backward",)"
       R"("output_distribution":"transposed","overwrite_source":false,"precision":"f64","shape":[4],"sphere":{},)"
       R"("whole_axis":null,"wire":"full"})"}) {
    EXPECT_EQ(to_json(parse_problem(text, "p.json")), text);
  }
}

TEST_F(ProblemFile, TakesShortFormsOfLayouts) {
  const Problem problem = parse_problem(R"({"pad": 1.5, "padded-shape": "6x9", "halo": true, "sphere": null,
      "input": {"ghosts": 2, "order": "fortran"}, "output": {"ghosts": "1,0", "order": "1,0"}})",
                                        "p.json");
  EXPECT_EQ(to_json(problem), to_json(Problem{.input = {.order = fortran_order, .ghosts = {2}},
                                              .output = {.order = {1, 0}, .ghosts = {1, 0}},
                                              .pad = 1.5,
                                              .padded_shape = {6, 9},
                                              .halo = Halo()}));
  EXPECT_EQ(parse_problem(R"({"halo": {"periodic": false}})", "").halo->periodic, std::vector{false});
}

TEST_F(ProblemFile, GivesThePathOfANestedMistake) {
  EXPECT_TRUE(refuses(R"({"input": {"blocks": [{}, {"box": {"lower": [0, 0.5]}}]}})",
                      {"p.json", "'input.blocks[1].box.lower[1]'", "whole number", "0.5"}));
  EXPECT_TRUE(refuses(R"({"output": {"ghost": 1}})",
                      {"'output'", "'ghost'", "blocks, order, ghosts, upper_ghosts, interleaved"}));
  EXPECT_TRUE(refuses(R"({"input": {"order": "column"}})", {"'input.order'", "column", "fortran"}));
  EXPECT_TRUE(
      refuses(R"({"sphere": {"wave_vectors": [[[0, 0, 0], [1, 2]]]}})", {"'sphere.wave_vectors[0][1]'", "three"}));
  EXPECT_TRUE(refuses(R"({"sphere": {"wave_vectors": [[[0, 0, -3000000000]]]}})", {"[0][0][2]'", "too large"}));
  EXPECT_TRUE(refuses(R"({"sphere": {"cutoff": "25 Ha"}})", {"'sphere.cutoff'", "a number", "25 Ha"}));
  EXPECT_TRUE(refuses(R"({"input.order": "c"})", {"unknown key 'input.order'"}));
  EXPECT_TRUE(refuses(R"({"pad": "3/2"})", {"'pad'", "3/2", "1.5"}));
  EXPECT_TRUE(refuses(R"({"pad_in": "spectrum", "pad-in": "real_space"})", {"pad_in", "twice"}));
}

TEST_F(ProblemFile, HasLimitsOnDepthAndSize) {
  const auto nested = [](int levels) { return std::string(levels, '[') + std::string(levels, ']'); };
  EXPECT_TRUE(parse_json(nested(32), "p.json").is_array());
  EXPECT_TRUE(refuses(nested(33), {"32 levels"}));

  cli::CommandLine line;
  line.problem_file = "/dev/zero";
  EXPECT_TRUE(throws<BadRequest>([&] { cli::requested_problem(line); }, {"64 MiB"}));
}

TEST_F(ProblemFile, YieldsToFlagsAndOverridesDefaults) {
  write("p.json", R"({"shape": [8, 6], "kind": "r2c", "in_place": true})");
  cli::CommandLine line;
  line.problem_file = path("p.json");
  line.problem_flags = {{"--shape", "4x2"}, {"--in-place", "false"}};
  EXPECT_EQ(to_json(cli::partial_problem(line, cli::read_problem(line), {.kind = Kind::none, .precision = f32})),
            to_json(Problem{.shape = {4, 2}, .kind = r2c, .precision = f32}));
}

}  // namespace
}  // namespace wefft::test
