// States, reductions, tables and random numbers, against values that are known exactly.
#include <cmath>
#include <numeric>

#include "tests/pipelines/arrays.hpp"
#include "tests/runtime/common.hpp"
#include "wefft/operator_arguments.hpp"

namespace wefft::test {
namespace {

// The known answers of Random123, the generator's reference.
TEST(Philox, GivesThePublishedAnswers) {
  using Words = std::array<std::uint32_t, 4>;
  EXPECT_EQ(op::philox({0, 0, 0, 0}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(op::philox({~0U, ~0U, ~0U, ~0U}, ~0ULL), (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(op::philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(RandomNumbers, HaveTheirMoments) {
  constexpr int kPoints = 40'000;
  std::array<double, 4> sums{};
  for (int point = 0; point < kPoints; ++point) {
    op::Random random(op::Point<1>{{point}, {kPoints}, 0}, 5);
    const double uniform = random.uniform();
    const double normal = random.normal();
    sums = {sums[0] + uniform, sums[1] + normal, sums[2] + normal * normal, sums[3] + normal * uniform};
  }
  constexpr std::array kMeans{0.5, 0.0, 1.0, 0.0};
  for (int moment = 0; moment < 4; ++moment) EXPECT_NEAR(sums[moment] / kPoints, kMeans[moment], 0.025);
}

class Solvers : public BackendTest {
 protected:
  static constexpr const char* kPlace = "const auto n = at.index[0] * at.shape[1] + at.index[1];";

  // A pipeline of real operators without fields, which see the number `n` of their point.
  static Problem on_points(std::vector<Operator> operators, std::vector<std::int64_t> shape = {7, 5}) {
    Problem problem{.shape = std::move(shape), .kind = Kind::none, .numbers = Numbers::real};
    for (Operator& user : operators) {
      user.body = kPlace + user.body;
      user.inputs = user.outputs = 0;
      problem.pipeline.emplace_back(user);
    }
    return problem;
  }

  static Field gathered(const Context& context, const Plan& plan, const std::string& port, const Array<double>& array) {
    Layouts layouts;
    for (int rank = 0; rank < context.size(); ++rank) layouts.push_back(plan.layout(port, rank));
    return gather(array, layouts, layouts.front().batch());
  }
};
WEFFT_TEST_ON(kEachDevice, Solvers);

TEST_P(Solvers, AStateKeepsEachChange) {
  const Port u{"u", Role::state};
  Problem problem =
      on_points({{.body = "u = n * u + at.member;", .ports = {u}},
                 {.body = "v = {u, 2 * u};", .ports = {{"u", Role::field}, {"v", Role::state, PortType::real, 2}}},
                 {.body = "for (int j = 1; j < u.size(); ++j) u[j] += u[j - 1];", .ports = {u}, .line_axis = 1}});
  problem.batch = 2;
  const Context context = make_context(3);
  Plan plan(context, problem);
  auto state = plan.make_array<double>("u");
  auto copies = plan.make_array<double>("v");
  for (int local = 0; local < 3; ++local) state.copy_from_host(std::vector(state.size(local), 1.0), local);
  plan.run(nullptr, nullptr, {{"u", state}, {"v", copies}});
  const Field changed = gathered(context, plan, "u", state);
  const Field copied = gathered(context, plan, "v", copies);
  for (int member = 0; member < 2; ++member) {
    for (int n = 0, sum = 0; n < 35; ++n) {
      sum = (n % 5 == 0 ? 0 : sum) + n + member;
      EXPECT_EQ(changed.values[member * 35 + n], Exact(sum));
      EXPECT_EQ(copied.values[(2 * member + 1) * 35 + n], Exact(2 * (n + member)));
    }
  }
}

TEST_P(Solvers, ExtremesKeepANaNAndIgnoreEmptyRanks) {
  const Context context = make_context(9);
  Plan plan(
      context,
      on_points(
          {{.body = "const double x = n == bad ? kNan : -1.0 - n; most.raise(x); most.raise(-99); least.lower(-x);",
            .declarations = "constexpr double kNan = std::numeric_limits<double>::quiet_NaN();",
            .ports = {{"bad"}, {"most", Role::max}, {"least", Role::min}}}}));
  auto most = plan.make_array<double>("most");
  auto least = plan.make_array<double>("least");
  for (int bad : {0, 17, 34, -1}) {
    plan.run(nullptr, nullptr, {{"bad", bad}, {"most", most}, {"least", least}});
    EXPECT_TRUE(bad < 0 ? most.to_host(8)[0] == -1 : std::isnan(most.to_host(8)[0])) << bad;
    EXPECT_TRUE(bad < 0 ? least.to_host()[0] == 1 : std::isnan(least.to_host()[0])) << bad;
  }
}

TEST_P(Solvers, BinsGetTheirSharesAndNothingFromOutside) {
  // With few bins, there are so many blocks that their tree has two levels.
  for (const auto& [bins, rows, ranks] : {std::array{3, 400, 1}, {4096, 50, 2}}) {
    const Context context = make_context(ranks);
    const Port port{.name = "all", .role = Role::sum, .type = PortType::complex, .count = 2, .length = bins};
    Port own{.name = "own", .role = Role::rank_sum, .length = 2};
    Plan plan(context,
              on_points({{.body = "all = {n * n % modulus - 2, {Complex(n, 1), Complex(2, -n)}}; own = {n % 2, 1};",
                          .ports = {{"modulus", Role::parameter, PortType::integer}, port, own}}},
                        {rows, 101}));
    auto all = plan.make_array<std::complex<double>>("all");
    auto counts = plan.make_array<double>("own");
    std::vector<std::complex<double>> expected(2 * bins);
    for (std::int64_t n = 0; n < rows * 101; ++n) {
      const std::int64_t bin = n * n % (bins + 4) - 2;
      if (bin < 0 || bin >= bins) continue;
      expected[bin] += std::complex<double>(n, 1);
      expected[bins + bin] += std::complex<double>(2, -n);
    }
    for (int call = 0; call < 2; ++call) {
      plan.run(nullptr, nullptr, {{"modulus", bins + 4}, {"all", all}, {"own", counts}});
      EXPECT_EQ(all.to_host(ranks - 1), expected);
      EXPECT_EQ(counts.to_host()[0] + counts.to_host()[1], rows * 101 / ranks);
    }
  }
}

TEST_P(Solvers, BinsHaveTheSameBitsOnEveryRun) {
  const Context context = make_context(1);
  Plan plan(
      context,
      on_points(
          {{.body =
                "wefft::op::Random random(at, 1); all = {int(40 * random.uniform()), std::exp(9 * random.normal())};",
            .ports = {{.name = "all", .role = Role::sum, .length = 40}}}},
          {on_gpu() ? 4000 : 20, 1000}));
  auto all = plan.make_array<double>("all");
  plan.run(nullptr, nullptr, {{"all", all}});
  const std::vector<double> first = all.to_host();
  for (int call = 0; call < (on_gpu() ? 50 : 2); ++call) {
    plan.run(nullptr, nullptr, {{"all", all}});
    EXPECT_EQ(all.to_host(), first);
  }
}

TEST_P(Solvers, ATableGivesNaNOutOfRange) {
  const Context context = make_context(2);
  Plan plan(context,
            on_points({{.body = "u = n == 0 ? t[0].size() : t[1][n == 34 ? 1LL << 40 : n - 2];",
                        .ports = {{.name = "t", .role = Role::table, .count = 2, .length = 11}, {"u", Role::state}}}}));
  std::vector<double> entries(22);
  std::iota(entries.begin(), entries.end(), 0);
  const auto table = plan.make_table("t", entries);
  auto u = plan.make_array<double>("u");
  plan.run(nullptr, nullptr, {{"t", table}, {"u", u}});
  const Field found = gathered(context, plan, "u", u);
  EXPECT_EQ(found.values[0], Exact(11));
  for (int n = 1; n < 35; ++n)
    EXPECT_TRUE(n < 2 || n > 12 ? std::isnan(found.values[n].real()) : found.values[n] == Exact(9 + n)) << n;
}

TEST_P(Solvers, ReductionsStayOnTheDeviceForLaterStagesAndCalls) {
  for (int ranks : {1, 3}) {
    const Context context = make_context(ranks);
    Plan plan(
        context,
        on_points(
            {{.name = "read", .body = "u = n + total;", .ports = {{"u", Role::state}, {"total", Role::device_value}}},
             {.name = "add", .body = "total += u;", .ports = {{"u", Role::field}, {"total", Role::sum}}},
             {.name = "divide",
              .body = "u *= gain / total;",
              .ports = {{"u", Role::state}, {"total", Role::device_value}, {"gain", Role::device_value}}}}));
    auto u = plan.make_array<double>("u");
    auto total = plan.make_table<double>("total", {0});
    const auto gain = plan.make_table<double>("gain", {4});
    for (int call = 0; call < 2; ++call) plan.run(nullptr, nullptr, {{"u", u}, {"total", total}, {"gain", gain}});
    EXPECT_EQ(total.to_host()[0], 36 * 595);
    EXPECT_DOUBLE_EQ(gathered(context, plan, "u", u).values[34].real(), (34 + 595) * 4.0 / (36 * 595));
  }
}

TEST_P(Solvers, RandomNumbersAreTheHostsOnAnyRanks) {
  Problem problem = on_points({{.body = "wefft::op::Random random(at, seed); random.uniform(); u = random.uniform();",
                                .ports = {{"seed", Role::parameter, PortType::integer}, {"u", Role::state}}}});
  problem.batch = 2;
  const Context context = make_context(4);
  Plan plan(context, problem);
  auto u = plan.make_array<double>("u");
  plan.run(nullptr, nullptr, {{"seed", -3}, {"u", u}});
  const Field found = gathered(context, plan, "u", u);
  for (int at = 0; at < 70; ++at) {
    op::Random random(op::Point<2>{{at % 35 / 5, at % 5}, {7, 5}, at / 35}, -3);
    random.uniform();
    EXPECT_EQ(found.values[at], Exact(random.uniform()));
  }
}

TEST_P(Solvers, AMistakenWriteNamesItsLineAndTheRemedy) {
  const Context context = make_context(1);
  const auto plan = [&](const char* body, Role role) {
    Plan(context, on_points({{.name = "step", .body = body, .ports = {{"u", role}, {"s", Role::sum}}}}));
  };
  EXPECT_TRUE(throws<BadRequest>([&] { plan("\nu += 1;", Role::field); }, {"step(2)", "role state"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan("u = std::max(u, 1.0);", Role::max); }, {"step(1)", "u.raise(value)"}));
  EXPECT_NO_THROW(plan("{ double u = 1; s += u; }", Role::field));
}

TEST_P(Solvers, AHostPlanRefusesWhatMustStayOnADevice) {
  const Problem problem{.shape = {8, 8}, .pipeline = {Operator{.ports = {{"u", Role::state}}}}};
  EXPECT_TRUE(throws<BadRequest>([&] { HostPlan(make_context(1), problem); }, {"'u' is a state", "use a Plan"}));
}

}  // namespace
}  // namespace wefft::test
