// What a plan promises about the caller's arrays.
#include <limits>

#include "tests/runtime/common.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

class Arrays : public BackendTest {};
WEFFT_TEST_ON(kEachDeviceAndEngine, Arrays);

TEST_P(Arrays, OwnedArraysGoForwardAndBack) {
  const Context context = make_context(4);
  const Problem problem = uneven_pencils();
  Plan plan(context, problem, options());
  const Layouts inputs = source_layouts(context, plan, Direction::forward);
  const Layouts outputs = target_layouts(context, plan, Direction::forward);
  const Field field = random_source(problem, Direction::forward, 1);
  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<Complex>();
  auto u_again = plan.make_input<double>();
  scatter(field, inputs, u);

  plan.forward(u, u_hat);
  plan.backward(u_hat, u_again);
  expect_close(gather(u_hat, outputs), reference_dft(problem, Direction::forward, field), outputs);
  expect_close(gather(u_again, inputs), field, inputs);
}

TEST_P(Arrays, OneOwnedArrayServesAnInPlacePlan) {
  const Context context = make_context(4);
  const Problem problem = in_place(uneven_pencils());
  Plan plan(context, problem, options());
  const Layouts outputs = target_layouts(context, plan, Direction::forward);
  const Field field = random_source(problem, Direction::forward, 1);
  auto u = plan.make_input<double>();
  scatter(field, source_layouts(context, plan, Direction::forward), u);

  plan.forward(u, u);
  expect_close(gather(u, outputs), reference_dft(problem, Direction::forward, field), outputs);
}

TEST_P(Arrays, NeedOnlyTheirElementsAlignment) {
  const auto expect_right_at_odd_offset = [](int ranks, const Problem& problem) {
    const Context context = make_context(ranks);
    Plan plan(context, problem, options());
    for (Direction direction : kDirections) {
      // Aligned again at the end, to leave whatever path the odd offset took.
      for (int shift : {0, 1, 0}) {
        Trial trial(context, plan, problem, direction, random_source(problem, direction, 1), shift);
        trial.run(plan);
        trial.expect_right();
      }
    }
  };
  expect_right_at_odd_offset(1, {.shape = {3, 3, 3}, .kind = r2c});
  // Every row here could take vector loads, were the array aligned.
  expect_right_at_odd_offset(2, {.shape = {8, 16}, .precision = f32});
  expect_right_at_odd_offset(4, in_place(uneven_pencils()));
}

TEST_P(Arrays, ComplexToRealKeepsItsSource) {
  const Context context = make_context(2);
  Plan plan(context, small_slabs(), options());
  Trial trial(context, plan, small_slabs(), Direction::backward);
  const std::vector<Bytes> before = trial.source().contents();
  trial.run(plan);
  EXPECT_TRUE(trial.source().contents() == before);
  trial.expect_right();
}

TEST_P(Arrays, MayChangeOnOneRankOnly) {
  const Context context = make_context(4);
  const Problem problem = uneven_pencils();
  Plan plan(context, problem, options());
  for (Direction direction : kDirections) {
    Trial usual(context, plan, problem, direction);
    usual.run(plan);
    usual.expect_right();
    const std::vector<Bytes> right = usual.target().contents();
    for (int moved = 0; moved < context.size(); ++moved) {
      Trial fresh(context, plan, problem, direction);
      std::vector<Arguments> arguments = usual.arguments();
      arguments[moved] = fresh.arguments()[moved];
      usual.target().fill_with_nan();
      std::vector<Bytes> expected_usual = right;
      std::vector<Bytes> expected_fresh = fresh.target().contents();
      std::swap(expected_usual[moved], expected_fresh[moved]);

      plan.execute(direction, arguments);
      EXPECT_TRUE(usual.target().contents() == expected_usual) << "rank " << moved << " moved";
      EXPECT_TRUE(fresh.target().contents() == expected_fresh) << "rank " << moved << " moved";
    }
  }
}

TEST_P(Arrays, MayChangeOnEveryCallWithoutWaiting) {
  const Context context = make_context(4);
  const Problem problem = uneven_pencils();
  Plan plan(context, problem, options());
  std::vector<Trial> trials;
  for (int seed = 0; seed < 12; ++seed) trials.emplace_back(context, plan, problem, kDirections[seed / 2 % 2], seed);
  for (Trial& trial : trials) trial.run(plan);
  for (const Trial& trial : trials) trial.expect_right();
}

TEST_P(Arrays, RerunsAndNewPlansGiveTheSameBits) {
  const Context context = make_context(4);
  const Problem problem{.shape = {24, 20, 18}, .precision = f32, .decomposition = slab};
  Plan plan(context, problem, options());
  Plan twin(context, problem, options());
  for (Direction direction : kDirections) {
    Trial trial(context, plan, problem, direction);
    trial.run(plan);
    trial.expect_right();
    const std::vector<Bytes> first = trial.target().contents();
    for (Plan* again : {&plan, &plan, &twin}) {
      trial.reset();
      trial.run(*again);
      EXPECT_TRUE(trial.target().contents() == first);
    }
  }
}

// Packing two real lines into one complex transform would leak one member's rounding, or its NaN, into another.
TEST_P(Arrays, BatchMembersKeepTheirOwnAccuracy) {
  constexpr int kTinyMember = 1;
  constexpr int kNanMember = 2;
  const Context context = make_context(2);
  const Problem problem{.shape = {3, 3, 9}, .kind = r2c, .precision = f32, .batch = 4};
  Plan plan(context, problem, options());
  for (Direction direction : kDirections) {
    Field source = random_source(problem, direction, 1);
    const std::int64_t points = source.points_per_member();
    for (std::int64_t point = 0; point < points; ++point) source.values[kTinyMember * points + point] *= 0x1p-20L;
    source.values[kNanMember * points] = std::numeric_limits<long double>::quiet_NaN();
    source.values[(kNanMember + 1) * points - 1] = std::numeric_limits<long double>::quiet_NaN();

    Trial trial(context, plan, problem, direction, source);
    trial.run(plan);
    const std::vector<double> errors = trial.errors();
    for (int member : {0, kTinyMember, 3}) EXPECT_LE(errors[member], error_bound(f32)) << "in member " << member;
  }
}

}  // namespace
}  // namespace wefft::test
