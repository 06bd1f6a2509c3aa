// What a plan promises about the caller's arrays.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <numeric>

#include "runtime/plan/state.hpp"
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

class SharedArrays : public BackendTest {
 protected:
  static constexpr int kRows = 3;
  static constexpr int kPitch = 66;

  // Each of two ranks has 32 columns, in rows of `kPitch` doubles.
  static Problem column_blocks() {
    const Storage columns{.blocks = {{{{0, 0}, {kRows, 32}}, {kPitch, 1}}, {{{0, 32}, {kRows, 32}}, {kPitch, 1}}}};
    return {.shape = {kRows, 64}, .kind = Kind::none, .input = columns, .output = columns, .element_bytes = 8};
  }
};
WEFFT_TEST_ON(kEachDevice, SharedArrays);

TEST_P(SharedArrays, GetOnlyEachRanksPointsBackFromStaging) {
  const Context context = make_context(2);
  Plan plan(context, column_blocks());
  std::vector<double> numbers(2 * kRows * kPitch);
  std::iota(numbers.begin(), numbers.end(), 0);
  Array<double> memory(detail::Blocks(context, {numbers.size() * sizeof(double), 0}));
  memory.copy_from_host(numbers);
  double* source = memory.data();
  double* target = source + kRows * kPitch;

  plan.execute(Direction::forward, std::array{Arguments{source + 1, target + 1}, Arguments{source + 33, target + 33}});
  for (int row = 0; row < kRows; ++row)
    std::iota(&numbers[(kRows + row) * kPitch + 1], &numbers[(kRows + row) * kPitch + 65], row * kPitch + 1);
  EXPECT_EQ(memory.to_host(), numbers);
  EXPECT_NE(detail::Access::state(plan)->stand_ins[1][1], nullptr);
}

TEST_P(SharedArrays, MayInterleaveButNotOverlap) {
  const Context context = make_context(2);
  Plan plan(context, column_blocks());
  Array<double> memory(detail::Blocks(context, {2 * kRows * kPitch * sizeof(double), 0}));
  const auto run = [&](int first_source, int first_target, int second_source, int second_target) {
    plan.execute(Direction::forward,
                 std::array{Arguments{memory.data() + first_source, memory.data() + first_target},
                            Arguments{memory.data() + second_source, memory.data() + second_target}});
  };
  constexpr int kBelow = kRows * kPitch;
  EXPECT_NO_THROW(run(0, 32, kBelow + 34, kBelow + 2)) << "each rank's source and target share their rows";
  EXPECT_TRUE(throws<BadRequest>([&] { run(0, 31, kBelow, kBelow + 32); }, {"target of rank 0 overlaps the source"}));
  EXPECT_TRUE(throws<BadRequest>([&] { run(0, kBelow, 32, kBelow + 31); }, {"target of rank 1 overlaps the target"}));
  EXPECT_TRUE(throws<BadRequest>([&] { run(0, 35, kBelow + 3, kBelow + 34); }, {"overlaps"})) << "in the next row";
  context.synchronize();
}

// A GPU's memory looks the same from the host.
TEST_P(SharedArrays, ThatTheHostCannotReadAreRefused) {
  if (GetParam().device == Device::gpu) GTEST_SKIP() << "the tests of each kind of memory cover the GPU";
  Plan plan(make_context(2), column_blocks());
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* pages =
      static_cast<std::byte*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  auto u = plan.make_input<double>();
  auto v = plan.make_output<double>();
  const auto run = [&](void* target) {
    plan.execute(Direction::forward, std::array{Arguments{u.data(0), v.data(0)}, Arguments{u.data(1), target}});
  };
  EXPECT_NO_THROW(run(pages + page));
  mprotect(pages + page, page, PROT_NONE);
  EXPECT_TRUE(throws<BadRequest>([&] { run(pages + page); }, {"the target of rank 1 is on a GPU or has been freed"}));
  EXPECT_TRUE(throws<BadRequest>([&] { run(pages + page - 16); }, {"ends sooner"}));
  munmap(pages, 2 * page);
}

}  // namespace
}  // namespace wefft::test
