// Each key and each list reaches its own member of the C++ problem.
#include "tests/c/handles.hpp"
#include "wefft/wefft.hpp"

namespace wefft::test {
namespace {

class CProblems : public testing::Test {
 protected:
  void set(const char* key, const char* text) { ok(wefft_problem_set_text(problem, key, text)); }
  void set(const char* key, int number) { ok(wefft_problem_set_integer(problem, key, number)); }
  void set(const char* key, double number) { ok(wefft_problem_set_real(problem, key, number)); }
  void set(const char* key, const Integers& list) {
    ok(wefft_problem_set_integers(problem, key, std::ssize(list), list.data()));
  }
  void set(const char* key, const std::vector<double>& list) {
    ok(wefft_problem_set_reals(problem, key, std::ssize(list), list.data()));
  }
  std::string json() const { return get(wefft_problem_get_text, problem, "json"); }

  Integers shape{8, 6, 4};
  CProblem problem{wefft_problem_create, 3, shape.data()};
};

TEST_F(CProblems, HaveTheDefaultsOfCpp) { EXPECT_EQ(json(), problem_to_json({.shape = shape})); }

TEST_F(CProblems, TakeTheMembersOfATransform) {
  set("shape", Integers{9, 7, 5});
  set("kind", "dct2,none,r2c");
  set("precision", "f32");
  set("batch", 3);
  set("norm", "ortho");
  set("decomposition", Integers{2, 3});
  set("output_distribution", "input");
  set("whole_axis", 1);
  set("in_place", 1);
  set("wire", "bf16");
  set("numbers", "real");
  set("element_bytes", 8);
  set("pad", 1.5);
  set("padded_shape", Integers{12, 7, 8});
  set("pad_in", "real_space");
  set("nyquist", "split");
  Problem expected{.shape = {9, 7, 5},
                   .kind = {Kind::dct2, Kind::none, r2c},
                   .precision = f32,
                   .batch = 3,
                   .norm = Norm::ortho,
                   .decomposition = {2, 3},
                   .output_distribution = OutputDistribution::input,
                   .whole_axis = 1,
                   .in_place = true,
                   .wire = Wire::bf16,
                   .numbers = Numbers::real,
                   .element_bytes = 8,
                   .pad = 1.5,
                   .padded_shape = {12, 7, 8},
                   .pad_in = PadIn::real_space,
                   .nyquist = Nyquist::split};
  EXPECT_EQ(json(), problem_to_json(expected));

  set("overwrite_source", 1);
  set("decomposition", "pencil");
  set("pad", Integers{2, 1, 2});
  expected.overwrite_source = true;
  expected.decomposition = pencil;
  expected.pad = {2, 1, 2};
  EXPECT_EQ(json(), problem_to_json(expected));
}

TEST_F(CProblems, TakeStorageOnEachSide) {
  const Integers lower{0, 2, 0}, extent{8, 4, 4}, strides{1, 8, 64};
  set("input.order", "fortran");
  set("input.ghosts", 2);
  set("output.order", Integers{1, 0, 2});
  set("output.ghosts", Integers{1, 0, 3});
  set("output.interleaved", 1);
  ok(wefft_problem_add_block(problem, "input", 3, lower.data(), extent.data(), strides.data(), 512));
  ok(wefft_problem_add_block(problem, "input", 0, nullptr, nullptr, nullptr, 0));
  ok(wefft_problem_add_block(problem, "output", 3, lower.data(), extent.data(), nullptr, 0));
  Problem expected{
      .shape = shape,
      .input = {.blocks = {{{lower, extent}, strides, 512}, {}}, .order = fortran_order, .ghosts = {2}},
      .output = {.blocks = {{{lower, extent}}}, .order = {1, 0, 2}, .interleaved = true, .ghosts = {1, 0, 3}}};
  EXPECT_EQ(json(), problem_to_json(expected));
  set("input.interleaved", 1);
  expected.input.interleaved = true;
  EXPECT_EQ(json(), problem_to_json(expected));
}

TEST_F(CProblems, TakeSpheres) {
  const std::vector modes{0, 0, 0, 1, -2, 3};
  set("sphere.lattice", std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8, 9});
  set("sphere.cutoff", 25);
  set("sphere.k_point", std::vector{0.25, 0.0, -0.5});
  ok(wefft_problem_add_wave_vectors(problem, 2, modes.data()));
  ok(wefft_problem_add_wave_vectors(problem, 0, nullptr));
  const Sphere sphere{.wave_vectors = {{{0, 0, 0}, {1, -2, 3}}, {}},
                      .lattice = {{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}},
                      .cutoff = 25,
                      .k_point = {0.25, 0, -0.5}};
  EXPECT_EQ(json(), problem_to_json({.shape = shape, .sphere = sphere}));
}

TEST_F(CProblems, TakeHalos) {
  set("halo.periodic", Integers{1, 0, 1});
  set("halo.corners", 0);
  set("halo.widths", 2);
  set("halo", 1);
  EXPECT_EQ(json(), problem_to_json({.shape = shape, .halo = Halo{{true, false, true}, false, {2}}}));
  set("halo", 0);
  EXPECT_EQ(json(), problem_to_json({.shape = shape}));
}

TEST_F(CProblems, DescribeTheLatestOperatorAndPort) {
  ok(wefft_problem_add_operator(problem, "first", "a \"quoted\"\nbody"));
  ok(wefft_problem_add_transform(problem, WEFFT_BACKWARD));
  ok(wefft_problem_add_operator(problem, "second", "body"));
  set("operator.declarations", "declarations");
  set("operator.inputs", 2);
  set("operator.outputs", 3);
  set("operator.space", "real");
  set("operator.line_axis", 1);
  ok(wefft_problem_add_port(problem, "weights", "table"));
  set("port.type", "complex");
  set("port.count", 4);
  set("port.axis", 2);
  ok(wefft_problem_add_port(problem, "gain", "parameter"));
  set("port.value", 0.5);
  set("port.type_name", "Gain");
  set("port.bytes", 16);
  const Operator second{"second",
                        "body",
                        "declarations",
                        2,
                        3,
                        {{"weights", Role::table, PortType::complex, 4, 2},
                         {.name = "gain", .value = 0.5, .type_name = "Gain", .bytes = 16}},
                        Space::real,
                        1};
  const Operator first{"first", "a \"quoted\"\nbody"};
  EXPECT_EQ(json(), problem_to_json({.shape = shape, .pipeline = {first, Direction::backward, second}}));
}

TEST_F(CProblems, TakeReadyMadePipelines) {
  const CProblem copy(wefft_problem_copy, problem);
  ok(wefft_problem_add_convolution(copy, "real"));
  EXPECT_EQ(get(wefft_problem_get_text, copy, "json"), problem_to_json(convolution({.shape = shape}, PortType::real)));

  const std::vector<double> lengths{1, 2, 3};
  const std::vector orders{1, 0, 0, 0, 2, 1};
  ok(wefft_problem_add_derivatives(problem, 3, lengths.data(), 2, orders.data()));
  EXPECT_EQ(json(), problem_to_json(derivatives({.shape = shape}, lengths, {{1, 0, 0}, {0, 2, 1}})));
  EXPECT_TRUE(refused(wefft_problem_set_text(problem, "kind", "dct2"), "before adding them"));
  EXPECT_TRUE(refused(wefft_problem_set_text(CProblem(wefft_problem_copy, problem), "kind", "dct2"), "before adding"));
  set("precision", "f32");
}

TEST_F(CProblems, TakeHalosAndBinsAsStages) {
  ok(wefft_problem_add_halo(problem, WEFFT_BACKWARD));
  ok(wefft_problem_add_operator(problem, "count", ""));
  ok(wefft_problem_add_port(problem, "shells", "sum"));
  ok(wefft_problem_set_integer(problem, "port.length", 9));
  ok(wefft_problem_add_halo(problem, WEFFT_FORWARD));
  const Operator count{.name = "count", .ports = {{.name = "shells", .role = Role::sum, .length = 9}}};
  EXPECT_EQ(json(), problem_to_json({.shape = shape, .pipeline = {Ghosts::add, count, Ghosts::fill}}));
}

TEST(CVersion, IsThatOfTheHeaders) {
  using std::to_string;
  EXPECT_EQ(wefft_version(), to_string(WEFFT_VERSION_MAJOR) + "." + to_string(WEFFT_VERSION_MINOR) + "." +
                                 to_string(WEFFT_VERSION_PATCH));
}

TEST_F(CProblems, ComeBackFromTheirJson) {
  set("kind", "r2c");
  const std::string text = json();
  EXPECT_EQ(get(wefft_problem_get_text, CProblem(wefft_problem_parse, text.c_str()), "json"), text);
}

TEST_F(CProblems, AreUnchangedByWhatIsRefused) {
  const std::string before = json();
  const Integers numbers{1, 2};
  const std::vector<double> lengths{1, 1, 1};
  const std::vector orders{-1, 0, 0};
  EXPECT_TRUE(refused(wefft_problem_set_text(problem, "colour", "red"), "unknown key 'colour'; choose one of shape,"));
  EXPECT_TRUE(refused(wefft_problem_set_text(problem, "norm", "unit"), "key 'norm': unknown norm 'unit'"));
  EXPECT_TRUE(refused(wefft_problem_set_text(problem, "batch", "3"), "takes integers, and was given text"));
  EXPECT_TRUE(refused(wefft_problem_set_real(problem, "batch", 2.5), "takes integers, and was given reals"));
  EXPECT_TRUE(refused(wefft_problem_set_integer(problem, "kind", 1), "takes text"));
  EXPECT_TRUE(refused(wefft_problem_set_integer(problem, "halo.corners", 2), "0 or 1"));
  EXPECT_TRUE(refused(wefft_problem_set_integer(problem, "whole_axis", std::int64_t{1} << 32), "outside its range"));
  EXPECT_TRUE(refused(wefft_problem_set_integers(problem, "batch", 2, numbers.data()), "takes 1 number(s)"));
  EXPECT_TRUE(refused(wefft_problem_set_integers(problem, "sphere.lattice", 2, numbers.data()), "takes 9 number(s)"));
  EXPECT_TRUE(refused(wefft_problem_set_integers(problem, "shape", -1, numbers.data()), "is -1"));
  EXPECT_TRUE(refused(wefft_problem_set_integer(problem, "port.count", 2), "has no operator"));
  EXPECT_TRUE(refused(wefft_problem_add_block(problem, "left", 0, nullptr, nullptr, nullptr, 0), "unknown side"));
  EXPECT_TRUE(refused(wefft_problem_add_block(problem, "input", 2, numbers.data(), nullptr, nullptr, 0), "extents"));
  EXPECT_TRUE(refused(wefft_problem_add_transform(problem, 0), "WEFFT_FORWARD or WEFFT_BACKWARD"));
  EXPECT_TRUE(refused(wefft_problem_add_derivatives(problem, 3, lengths.data(), 1, orders.data()), "the order -1"));
  EXPECT_TRUE(refused(wefft_problem_add_derivatives(problem, 2, lengths.data(), 1, orders.data()), "have 2 axes"));
  EXPECT_EQ(json(), before);
}

}  // namespace
}  // namespace wefft::test
