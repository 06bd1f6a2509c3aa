// Pipelines that random ones seldom are, and what a caller does with them.
#include <filesystem>
#include <regex>
#include <set>

#include "codegen/activity.hpp"
#include "codegen/files.hpp"
#include "planner/passes/tiling.hpp"
#include "planner/planner.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/plan_request.hpp"
#include "tests/pipelines/arrays.hpp"
#include "tests/pipelines/pipeline_trial.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

class Pipelines : public BackendTest {
 protected:
  static Problem scaling(Operator user) {
    return {.shape = {6, 4, 8}, .pipeline = {Direction::forward, std::move(user), Direction::backward}};
  }
  static Field times(Field field, Exact factor) {
    for (Exact& value : field.values) value *= factor;
    return field;
  }

  ScratchFolder folder{std::filesystem::temp_directory_path()};
};
WEFFT_TEST_ON(kEachDevice, Pipelines);

struct Rotation {
  double cosine;
  float sine;
  int turns;
};

TEST_P(Pipelines, ChangingParametersNeitherCompilesNorCaptures) {
  const Problem problem = scaling({
      .body = "out[0] *= a * z * Real(n) * Complex(r.cosine, r.sine) * Real(r.turns);",
      .declarations = "struct Rotation { double cosine; float sine; int turns; };",
      .ports = {{.name = "a", .value = 2},
                {.name = "z", .type = PortType::complex},
                {.name = "n", .type = PortType::integer},
                {.name = "r", .type = PortType::structure, .type_name = "Rotation", .bytes = sizeof(Rotation)}},
  });
  const Context context = make_context(2);
  Plan plan(context, problem);
  const Field input = random_source({.shape = problem.shape}, Direction::forward, 1);
  EXPECT_LE(error_of_run(context, plan, input, times(input, 2), {{"z", 1}, {"n", 1}, {"r", Rotation{1, 0, 1}}}), 1e-14);

  const long kernels = activity.kernels;
  const long captures = activity.captures;
  const Array<std::byte> source = input_with(context, plan, input);
  // All calls are under way before the first result is read.
  std::vector<Array<std::byte>> outputs;
  for (int call = 1; call <= 12; ++call) outputs.push_back(plan.make_output<std::byte>());
  for (int call = 1; call <= 12; ++call) {
    plan.run(source, outputs[call - 1],
             {{"a", 0.5 * call}, {"z", Complex(0, 1)}, {"n", -call}, {"r", Rotation{0, 1, 3}}});
  }
  for (int call = 1; call <= 12; ++call)
    EXPECT_LE(error_in(context, plan, outputs[call - 1], times(input, 1.5L * call * call)), 1e-14);
  EXPECT_EQ(activity.kernels, kernels);
  EXPECT_EQ(activity.captures, captures);
}

TEST_P(Pipelines, ACompilersErrorPointsIntoTheString) {
  const auto refuses = [](Operator user, std::string_view place) {
    user.name = "damp";
    return throws<BadRequest>([&] { Plan(make_context(2), scaling(user)); }, {place, "viscosity"});
  };
  const bool on_gpu = GetParam().device == Device::gpu;
  EXPECT_TRUE(refuses({.body = "// fine\nout[0] *= 2;\nout[0] *= viscosity;"}, on_gpu ? "damp(3)" : "damp:3:"));
  EXPECT_TRUE(refuses({.declarations = "\nconstexpr int a = viscosity;"},
                      on_gpu ? "damp (declarations)(2)" : "damp (declarations):2:"));
}

TEST_P(Pipelines, MistakesThatMisleadCompilersAreNamed) {
  const auto refuses = [](const Operator& user, std::initializer_list<std::string_view> phrases) {
    return throws<BadRequest>([&] { Plan(make_context(1), {.shape = {4, 4}, .pipeline = {user}}); }, phrases);
  };
  EXPECT_TRUE(refuses({.body = "if (true) {"}, {"apply (its braces do not match)"}));
  EXPECT_TRUE(refuses({.body = "}"}, {"apply (its braces do not match)"}));
  EXPECT_TRUE(refuses({.declarations = "void f() {"}, {"missing in the declarations"}));
  EXPECT_TRUE(refuses({.declarations = "// first\n # include <cmath>"}, {"#include", "leave it out"}));
  EXPECT_TRUE(refuses({.body = "out[0] = undefined();", .declarations = "double undefined();"}, {"undefined"}));
  EXPECT_TRUE(refuses({.body = "/*\n*/ out[1] = in[0];"}, {"line 2", "out[1]", "size is 1", "outputs"}));
  EXPECT_TRUE(refuses({.body = "out[0] += in [ 1 ];", .outputs = 2}, {"in[1]", "inputs"}));
  EXPECT_TRUE(refuses({.body = "out[0] *= at.k[2];", .space = Space::spectral}, {"at.k[2]", "size is 2"}));
  EXPECT_TRUE(refuses({.body = "s[3] += 1;", .ports = {{.name = "s", .role = Role::sum, .count = 3}}}, {"count"}));
}

TEST_P(Pipelines, AnOperatorsTextMeansWhatItWouldInAFileOfItsOwn) {
  const Operator first{
      .body = "// in[1]\n/* out[1] */ const Pair pair{{0, p}};\nout[0] *= pair.in[1] * abs(-0.5) * ::abs(-0.5);",
      .declarations = "#define p 2.0\n// #include <x>\nstruct Pair { double in[2]; };"};
  const Operator second{.body = "const double p = 3; out[0] *= p;"};
  const Context context = make_context(1);
  Plan plan(context, {.shape = {4, 4}, .pipeline = {first, second}});
  const Field input = random_source({.shape = {4, 4}}, Direction::forward, 1);
  EXPECT_LE(error_of_run(context, plan, input, times(input, 1.5)), 1e-15);
}

TEST(PipelinesOnCpu, AnOperatorHasAsMuchRoomForVariablesAsOnAGpu) {
  skip_without(Device::cpu);
  if (IsSkipped()) return;
  const auto with_room = [](int doubles) {
    const std::string body = "volatile double work[" + std::to_string(doubles) +
                             "];\nfor (volatile double& entry : work) entry = 1;\nout[0] *= work[at.index[0]];";
    return Problem{.shape = {4, 4}, .pipeline = {Operator{.body = body}}};
  };
  const Context context = Context::cpu();
  Plan plan(context, with_room(60'000));
  const Field input = random_source({.shape = {4, 4}}, Direction::forward, 1);
  EXPECT_LE(error_of_run(context, plan, input, input), 1e-15);
  EXPECT_TRUE(throws<BadRequest>([&] { Plan(context, with_room(70'000)); }, {"524288"}));
}

TEST_P(Pipelines, AStructureOfAnotherSizeIsRefused) {
  const Problem problem =
      scaling({.declarations = "struct C { double a, b; };",
               .ports = {{.name = "c", .type = PortType::structure, .type_name = "C", .bytes = 8}}});
  EXPECT_TRUE(throws<BadRequest>([&] { Plan(make_context(1), problem); }, {"must have the 8 bytes"}));
}

TEST_P(Pipelines, BadCallsAreRefusedAndLeaveThePlanWhole) {
  const Problem problem =
      round_trip({.shape = {6, 4, 8}}, Space::spectral, {.ports = {{"p"}, {"f", Role::field}, {"s", Role::sum}}});
  const Context context = make_context(1);
  Plan plan(context, problem);
  auto in = plan.make_input<Complex>();
  auto out = plan.make_output<Complex>();
  auto f = plan.make_array<double>("f");
  auto s = plan.make_array<double>("s");
  const auto refuses = [&](const std::vector<Binding>& bindings, std::string_view phrase) {
    return throws<BadRequest>([&] { plan.run(in, out, bindings); }, {phrase});
  };
  EXPECT_TRUE(refuses({{"f", f}, {"s", s}}, "nothing to the parameter 'p'"));
  EXPECT_TRUE(refuses({{"q", 1}}, "it has p, f, s"));
  EXPECT_TRUE(refuses({{"p", 1}, {"p", 2}}, "twice"));
  EXPECT_TRUE(refuses({{"p", Complex(0, 1)}}, "type real"));
  EXPECT_TRUE(refuses({{"p", f}}, "takes a number"));
  EXPECT_TRUE(refuses({{"f", 1.0}}, "bind an Array"));
  EXPECT_TRUE(refuses({{"f", std::vector<double>(1000)}}, "only a HostPlan"));
  EXPECT_TRUE(refuses({{"f", in}}, "'f' was given as"));
  EXPECT_TRUE(refuses({{"f", s}}, "make_array"));
  EXPECT_TRUE(refuses({{"s", std::as_const(s)}}, "const"));
  EXPECT_TRUE(refuses({{"p", 1}, {"f", f}, {"s", f}}, "overlaps"));
  EXPECT_TRUE(refuses({{"p", 1}, {"f", nullptr}, {"s", s}}, "null"));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.backward(out, in); }, {"pipeline"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.layout("p"); }, {"parameter"}));
  expect_right_pipeline(context, plan, problem);
}

TEST_P(Pipelines, ThreeHalvesPaddingGivesTheExactConvolution) {
  constexpr std::int64_t kSide = 6;
  const Operator product{.body = "out[0] = in[0] * in[1];", .inputs = 2};
  Problem problem{.shape = {kSide, kSide, kSide}, .norm = Norm::forward, .pad = 1.5};
  Field spectra = random_source({.shape = problem.shape, .batch = 2}, Direction::forward, 3);
  const auto at = [&](int field, WaveVector k) -> Exact& {
    for (int& along : k) along = (along + kSide) % kSide;
    return spectra.values[((field * kSide + k[0]) * kSide + k[1]) * kSide + k[2]];
  };
  const auto is_resolved = [](const WaveVector& k) {
    return std::ranges::all_of(k, [](int along) { return 2 * std::abs(along) < kSide; });
  };
  const Field expected = field_of(problem.shape, [&](const auto& index) {
    WaveVector k{};
    std::ranges::transform(index, k.begin(), [](auto i) { return static_cast<int>(2 * i < kSide ? i : i - kSide); });
    Exact sum = 0;
    for (int mode = 0; is_resolved(k) && mode < 125; ++mode) {
      const WaveVector p{mode / 25 - 2, mode / 5 % 5 - 2, mode % 5 - 2};
      const WaveVector q{k[0] - p[0], k[1] - p[1], k[2] - p[2]};
      if (is_resolved(q)) sum += at(0, p) * at(1, q);
    }
    return sum;
  });
  problem.pipeline = {Direction::backward, product, Direction::forward};
  const Context context = make_context(4);
  Plan plan(context, problem);
  EXPECT_LE(error_of_run(context, plan, spectra, expected), 1e-14);
}

TEST_P(Pipelines, ALineOperatorReadsLinesOfTheCallersArrays) {
  const Operator solve{.inputs = 2,
                       .ports = {{"along", Role::table, PortType::real, 3, 1},
                                 {"across", Role::table, PortType::complex, 1, 2},
                                 {"f", Role::field, PortType::real, 2},
                                 {"own", Role::rank_sum},
                                 {"b", Role::batch_field, PortType::complex}},
                       .line_axis = 1};
  const Problem channel{.shape = {6, 9, 8}, .kind = {c2c, Kind::none, r2c}, .batch = 2, .whole_axis = 1};
  expect_right_pipeline(make_context(4), round_trip(channel, Space::spectral, solve));
}

TEST_P(Pipelines, FieldsThatChangeInPlaceKeepTheBatchApart) {
  for (const auto& [inputs, outputs] : {std::pair{1, 3}, std::pair{3, 2}}) {
    const Problem problem{.shape = {5, 4, 6}, .kind = r2c, .batch = 3, .in_place = true};
    expect_right_pipeline(make_context(2),
                          round_trip(problem, Space::spectral, {.inputs = inputs, .outputs = outputs}));
  }
}

TEST_P(Pipelines, AClusterSharesTheFields) {
  const Context context = make_context(2);
  const Machine& machine = detail::Access::state(context)->machine;
  if (most_cluster_blocks(machine.gpu) < 3) GTEST_SKIP() << "this GPU has no clusters";
  const Operator outline{.inputs = 5, .outputs = 2, .ports = {{"f", Role::field}, {"s", Role::sum}}};
  for (const auto& [precision, space] : {std::pair(f64, Space::spectral), {f32, Space::real}}) {
    const Problem whole = round_trip(
        {.shape = {12, 10, 16}, .kind = r2c, .precision = precision, .batch = 2, .pad = 1.5}, space, outline);
    // The operator has a transform on both sides, and then on each alone.
    for (const auto& [first, end] : {std::pair(0, 3), {0, 2}, {1, 3}}) {
      Problem problem = whole;
      problem.pipeline = {whole.pipeline.begin() + first, whole.pipeline.begin() + end};
      Choices choices;
      const Blueprint usual = make_blueprint(problem, machine);
      for (const Node& node : usual.schedules.front().nodes) {
        if (!node.has_operators()) continue;
        Tile& tile = choices.tiles[tile_key(node.as<KernelNode>()->body)] = node.as<KernelNode>()->tile;
        tile.blocks = end == 2 ? 3 : 2;
        tile.fields = 1;
      }
      Plan plan(context, problem, {.choices = to_json(choices)});
      EXPECT_NE(plan.describe().find("among a cluster"), std::string::npos) << plan.describe();
      expect_right_pipeline(context, plan, problem);
    }
  }
}

TEST_P(Pipelines, FieldsThatDoNotFitOneKernelAreStillRight) {
  const Problem problem = round_trip({.shape = {2, 8192}}, Space::real, {.inputs = 9, .outputs = 2});
  const Context context = make_context(1);
  Plan plan(context, problem);
  EXPECT_NE(plan.describe().find("of shared memory"), std::string::npos) << plan.describe();
  expect_right_pipeline(context, plan, problem);
}

TEST_P(Pipelines, SlicesWaitInTheTargetWhereItHasRoom) {
  const Problem problem = round_trip({.shape = {20, 6, 32}, .kind = r2c, .pad = 1.5}, Space::real, {.inputs = 2});
  const Context context = make_context(1);
  for (const auto& [choices, place] : {std::pair{R"({"slices": 6})", "workspace"}, {R"({"slices": 30})", "target"}}) {
    Plan plan(context, problem, {.choices = choices});
    EXPECT_TRUE(std::regex_search(plan.describe(), std::regex(place + std::string(".*, for each of"))))
        << plan.describe();
    expect_right_pipeline(context, plan, problem);
  }
}

TEST_P(Pipelines, SumsObeyParsevalAndRepeatBitForBit) {
  const Operator energy{.body = "total += at.weight * std::norm(in[0]); own += at.weight * std::norm(in[0]);",
                        .outputs = 0,
                        .ports = {{"total", Role::sum}, {"own", Role::rank_sum}}};
  Problem problem{.shape = {24, 20, GetParam().device == Device::gpu ? 600 : 18}, .kind = r2c, .norm = Norm::ortho};
  const Field input = random_source(problem, Direction::forward, 2);
  long double expected = 0;
  for (const Exact& value : input.values) expected += std::norm(value);
  problem.pipeline = {Direction::forward, energy};
  const Context context = make_context(3);
  Plan plan(context, problem);
  const Array<std::byte> source = input_with(context, plan, input);
  auto none = plan.make_output<std::byte>();
  auto total = plan.make_array<double>("total");
  auto own = plan.make_array<double>("own");
  std::set<double> totals;
  for (int call = 0; call < 5; ++call) {
    plan.run(source, none, {{"total", total}, {"own", own}});
    for (int rank = 0; rank < 3; ++rank) totals.insert(total.to_host(rank).at(0));
  }
  EXPECT_EQ(totals, std::set{own.to_host(0)[0] + own.to_host(1)[0] + own.to_host(2)[0]});
  EXPECT_NEAR(*totals.begin() / static_cast<double>(expected), 1, 1e-14);
}

Problem with_every_role() {
  const std::vector<Port> ports{
      {"p"}, {"t", Role::table}, {"f", Role::field}, {"s", Role::sum}, {"r", Role::rank_sum}, {"d", Role::batch_sum}};
  return round_trip({.shape = {8, 6, 10}, .kind = r2c, .batch = 2}, Space::spectral, {.inputs = 2, .ports = ports});
}

TEST_P(Pipelines, APlanFileHoldsTheOperatorsAndTheirKernels) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no NVRTC";
  const Context context = make_context(4);
  const int arch = context.on_gpu() ? detail::Access::state(context)->machine.gpu.arch : 90;
  compile_plan(folder.path() / "a.plan", with_every_role(), {.ranks = 4, .architectures = {arch}});
  const ScopedVariable empty_cache("WEFFT_CACHE_DIR", folder.path() / "cache");
  const long kernels = activity.kernels;
  Plan plan = Plan::load(context, folder.path() / "a.plan");
  EXPECT_TRUE(!context.on_gpu() || activity.kernels == kernels);
  EXPECT_EQ(plan.problem().pipeline, with_every_role().pipeline);
  expect_right_pipeline(context, plan, with_every_role());
}

TEST_P(Pipelines, ATuningIsRightAndBelongsToItsOperators) {
  const ScopedVariable tunings("WEFFT_TUNING_DIR", folder.path());
  Problem problem = with_every_role();
  const Context context = make_context(2);
  tune_plan(detail::Access::state(context), problem, {},
            {.budget = std::chrono::milliseconds(1), .start = {.fusion = false}});
  Plan plan(context, problem);
  expect_right_pipeline(context, plan, problem);
  const auto follows = [&] {
    return Plan(make_context(2), problem).describe().find("saved tuning") != std::string::npos;
  };
  EXPECT_TRUE(follows());
  std::get<Operator>(problem.pipeline[1]).body += "out[0] *= 2;";
  EXPECT_FALSE(follows());
}

TEST_P(Pipelines, OnTwoDimensionalSlabsGoThroughRings) {
  const Context context = make_context(3);
  const Problem problem = round_trip(in_place({.shape = {63, 48}}), Space::spectral);
  Plan plan(context, problem, {.choices = R"({"ring": 4})"});
  EXPECT_NE(plan.describe().find("shuffled"), std::string::npos) << plan.describe();
  expect_right_pipeline(context, plan, problem);
}

}  // namespace
}  // namespace wefft::test
