// Adjoints, against the inner products of the reference's plain transforms. A test's number is its seed.
#include <fmt/core.h>

#include "planner/model/cost.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "runtime/plan/state.hpp"
#include "tests/pipelines/arrays.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

long double inner_product(const Field& a, const Field& b) {
  long double sum = 0;
  for (std::size_t index = 0; index < a.values.size(); ++index)
    sum += (std::conj(a.values[index]) * b.values[index]).real();
  return sum;
}

void expect_same_products(const Field& x, const Field& image, const Field& y, const Field& pulled_back,
                          Precision precision) {
  const long double size = std::sqrt(inner_product(x, x) * inner_product(pulled_back, pulled_back));
  EXPECT_LE(std::abs(inner_product(image, y) - inner_product(x, pulled_back)), 2 * error_bound(precision) * size);
}

Problem adjoint_of(Problem problem) {
  problem.adjoint = true;
  return problem;
}

void expect_adjoint(const Context& context, const Problem& given, const PlanOptions& options = {}) {
  Plan plan(context, adjoint_of(given), options);
  const Problem plain = with_wave_vectors(context, plan, given);
  PlanArrays arrays(plan);
  for (Direction direction : kDirections) {
    SCOPED_TRACE(name_of(direction));
    const Field x = random_source(plain, opposite(direction), 1);
    const Field y = random_source(plain, direction, 2);
    const Field image = reference_dft(plain, opposite(direction), x);
    Trial trial(context, plan, plain, direction, y);
    trial.run(plan);
    expect_same_products(x, image, y, trial.result(), plain.precision);
    EXPECT_LE(arrays.error_of(direction), 10 * wefft::error_bound(plain));
  }
}

Problem problem_for_seed(Random& random, int ranks) {
  Problem problem =
      random_problem(random, random.pick({Family::kinds, Family::kinds, Family::sphere, Family::mixed}), ranks, 3'000);
  if (!contains(problem.kind.list, Kind::halfcomplex) && random.between(0, 2) == 0) problem.nyquist = Nyquist::keep;
  return problem;
}

template <Device kDevice>
class RandomAdjoint : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed() {
    Random random(GetParam());
    const int ranks = random.pick({1, 1, 2, 3, 4});
    const Problem problem = problem_for_seed(random, ranks);
    const Context context = local_context(kDevice, ranks);
    const std::string choices = to_json(random_choices(random, problem, detail::Access::state(context)->machine));
    SCOPED_TRACE(fmt::format("{} on {} ranks; {}", describe(problem), ranks, choices));
    expect_adjoint(context, problem, {.choices = choices});
  }
};

using RandomAdjointOnCpu = RandomAdjoint<Device::cpu>;
TEST_P(RandomAdjointOnCpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomAdjointOnCpu, testing::Range(0, WEFFT_SANITIZE ? 1 : 12));
using RandomAdjointOnGpu = RandomAdjoint<Device::gpu>;
TEST_P(RandomAdjointOnGpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomAdjointOnGpu, testing::Range(0, 60));

using Adjoints = BackendTest;

TEST_P(Adjoints, OfSharedLines) {
  for (Index length : {60, 45}) expect_adjoint(make_context(3), {.shape = {length}, .kind = r2c, .batch = 2});
}

TEST_P(Adjoints, OfSharedLinesWhoseColumnsAreFactors) {
  for (const Factoring& factors : {Factoring{{{1, 3}}, {{1, 5}}}, Factoring{{{1, 3}, {1, 5}}}}) {
    expect_adjoint(make_context(2), {.shape = {Index{14} * 15}, .kind = r2c, .precision = f32},
                   {.choices = to_json(Choices{.factors = {{"forward", factors}}, .fusion = false})});
  }
}

TEST_P(Adjoints, OfASharedLineUndoEachOtherInOneKernel) {
  const Context context = make_context(2);
  const Problem line{.shape = {64}, .kind = r2c};
  Problem round_trip = adjoint_of(line);
  round_trip.pipeline = {Direction::forward, Direction::backward};
  Plan plan(context, round_trip);
  const Field field = random_source(line, Direction::forward, 1);
  EXPECT_LE(error_of_run(context, plan, field, field), error_bound(f64));
}

TEST_P(Adjoints, WithCufft) {
  for (const Extents& shape : {Extents{6, 8}, Extents{4, 6, 9}}) {
    for (int ranks : {1, 2})
      expect_adjoint(make_context(ranks), {.shape = shape, .kind = r2c}, {.engine = Engine::cufft});
  }
}

TEST_P(Adjoints, OfALineThatStreamsFromTheHost) {
  for (Index length : {600, 375}) {
    const Problem plain{.shape = {length}, .kind = r2c};
    HostPlan streamed(make_context(1), adjoint_of(plain), {.memory_limit = 5000});
    EXPECT_EQ(streamed.rounds(), 2);
    std::vector<double> line(length);
    std::vector<std::complex<double>> modes(length / 2 + 1);
    for (Direction direction : kDirections) {
      const Field x = random_source(plain, opposite(direction), 1);
      const Field y = random_source(plain, direction, 2);
      Field pulled_back = x;
      if (direction == Direction::forward) {
        std::ranges::transform(y.values, line.begin(), [](Exact value) { return static_cast<double>(value.real()); });
        streamed.forward(line.data(), modes.data());
        pulled_back.values.assign(modes.begin(), modes.end());
      } else {
        std::ranges::transform(y.values, modes.begin(), [](Exact value) { return std::complex<double>(value); });
        streamed.backward(modes.data(), line.data());
        pulled_back.values.assign(line.begin(), line.end());
      }
      expect_same_products(x, reference_dft(plain, opposite(direction), x), y, pulled_back, f64);
    }
  }
}

TEST_P(Adjoints, OfARealAxisInFactors) {
  const Factoring factors{{{0, 8}}, {{0, 6}}};
  expect_adjoint(make_context(1), {.shape = {48}, .kind = r2c},
                 {.choices = to_json(Choices{.factors = {{"forward", factors}, {"backward", factors}}})});
}

TEST_P(Adjoints, OfSplitNyquistModes) {
  expect_adjoint(make_context(1),
                 {.shape = {4, 6, 4}, .kind = {Kind::halfcomplex, c2c, r2c}, .pad = 2, .nyquist = Nyquist::split});
}

TEST_P(Adjoints, OfKeptNyquistModes) {
  const Problem problem{.shape = {4, 6}, .kind = r2c, .padded_shape = {9, 8}, .nyquist = Nyquist::keep};
  expect_right(make_context(2), problem);
  expect_adjoint(make_context(2), problem);
}

WEFFT_TEST_ON(kEachDevice, Adjoints);

TEST(AdjointPlans, TakeNoSweepMore) {
  const std::pair<Problem, int> cases[] = {{{.shape = {256, 256, 256}, .kind = r2c}, 1},
                                           {{.shape = {512, 512, 512}, .kind = r2c}, 8},
                                           {{.shape = {32, 32, 32}, .kind = r2c, .batch = 512}, 1},
                                           {{.shape = {128, 128, 128}, .kind = Kind::dct2, .pad = 1.5}, 4},
                                           {{.shape = {1 << 24}, .kind = r2c}, 1},
                                           {{.shape = {1 << 20}, .kind = r2c}, 4},
                                           {{.shape = {Index{1} << 32}, .kind = r2c}, 8},
                                           {{.shape = {64, kPrimeBeyondBlocks}, .kind = r2c}, 2}};
  for (const auto& [problem, ranks] : cases) {
    for (Direction direction : kDirections) {
      const auto sweeps = [&, own = ranks](const Problem& one) {
        return cost_of(make_program(make_blueprint(one, {own}), direction, 0)).sweeps;
      };
      EXPECT_LE(sweeps(adjoint_of(problem)), sweeps(problem)) << describe(problem) << name_of(direction);
    }
  }
}

// An adjoint scales where the plain transform may not, and cuFFT has no kernel to do that in. So these all scale.
TEST(AdjointPlans, TakeNoSweepMoreWithCufft) {
  for (const Extents& shape : {Extents{64}, Extents{64, 48}, Extents{16, 24, 33}}) {
    for (const Machine& machine : {Machine{1}, Machine{4}, Machine{4, Ranks::gpu_processes}}) {
      const Problem problem{.shape = shape, .kind = r2c, .norm = Norm::ortho};
      for (Direction direction : kDirections) {
        const auto sweeps = [&](const Problem& one) {
          return cost_of(make_program(make_blueprint(one, machine, {.engines = {Engine::cufft}}), direction, 0)).sweeps;
        };
        EXPECT_LE(sweeps(adjoint_of(problem)), sweeps(problem)) << describe(problem) << describe(machine);
      }
    }
  }
}

}  // namespace
}  // namespace wefft::test
