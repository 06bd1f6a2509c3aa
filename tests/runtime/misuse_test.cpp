// Wrong calls get a typed error, and leave the plan usable.
#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

class Misuse : public BackendTest {
 protected:
  static Problem cube() { return {.shape = {3, 3, 3}, .kind = r2c}; }
};
WEFFT_TEST_ON(kEachDevice, Misuse);

TEST_P(Misuse, WrongElementType) {
  const Context context = make_context(1);
  Plan plan(context, cube());
  EXPECT_TRUE(throws<BadRequest>([&] { plan.make_input<float>(); }));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.make_input<Complex>(); }));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.make_output<std::complex<float>>(); }));

  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<Complex>();
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(u_hat, u); }));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.backward(u, u_hat); }));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(reinterpret_cast<float*>(u.data()), u_hat.data()); }));
  expect_right(context, plan, cube());
}

TEST_P(Misuse, NullPointerForABlockWithData) {
  const Context context = make_context(1);
  Plan plan(context, cube());
  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<Complex>();
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(nullptr, u_hat); }, {"null"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(u, nullptr); }, {"null"}));
  expect_right(context, plan, cube());
}

TEST_P(Misuse, ArraysThatOverlap) {
  const Context context = make_context(1);
  Plan plan(context, cube());
  const std::size_t input_bytes = plan.input_layout().bytes();
  const std::size_t output_bytes = plan.output_layout().bytes();
  GuardedArray memory(context, {input_bytes + output_bytes});
  const auto at = [&](std::size_t offset) -> void* { return static_cast<std::byte*>(memory.data()) + offset; };

  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(at(0), at(0)); }, {"in_place"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(at(0), at(16)); }, {"overlap"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(at(output_bytes - 8), at(0)); }, {"overlap"}));
  EXPECT_NO_THROW(plan.forward(at(output_bytes), at(0))) << "arrays may touch";
  context.synchronize();
}

TEST_P(Misuse, TwoArraysForAnInPlacePlan) {
  Plan plan(make_context(4), in_place(uneven_pencils()));
  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<Complex>();
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(u, u_hat); }, {"place"}));
}

TEST_P(Misuse, ArraysOfAnotherPlan) {
  const Context context = make_context(4);
  Plan plan(context, small_slabs());
  const Plan smaller(context, uneven_pencils());
  const Plan on_fewer_ranks(make_context(2), small_slabs());
  auto u_hat = plan.make_output<Complex>();
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(smaller.make_input<double>(), u_hat); }, {"bytes"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(on_fewer_ranks.make_input<double>(), u_hat); }, {"rank"}));
}

TEST_P(Misuse, TooFewArgumentsForTheRanks) {
  Plan plan(make_context(4), uneven_pencils());
  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<Complex>();
  const Arguments first[] = {{u.data(), u_hat.data()}};
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(u.data(), u_hat.data()); }, {"4"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.execute(Direction::forward, first); }, {"4"}));
}

TEST_P(Misuse, HostCopyOfTheWrongSizeOrRank) {
  auto u = Plan(make_context(1), cube()).make_input<double>();
  std::vector<double> host(u.size() + 1);
  EXPECT_TRUE(throws<BadRequest>([&] { u.copy_from_host(host); }));
  EXPECT_TRUE(throws<BadRequest>([&] { u.copy_to_host(host); }));
  EXPECT_TRUE(throws<BadRequest>([&] { u.data(1); }));
}

TEST_P(Misuse, MovedFromPlan) {
  const Context context = make_context(1);
  Plan plan(context, cube());
  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<Complex>();
  Plan heir = std::move(plan);
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(u, u_hat); }, {"moved"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.input_layout(); }, {"moved"}));
  // NOLINTEND(bugprone-use-after-move)
  expect_right(context, heir, cube());
  plan = std::move(heir);
  expect_right(context, plan, cube());
}

TEST_P(Misuse, BadProblemOrOptions) {
  const Context context = make_context(4);
  const auto make_plan = [&](const Problem& problem, const PlanOptions& with) { return Plan(context, problem, with); };
  EXPECT_TRUE(throws<BadRequest>([&] { make_plan({.shape = {8, 0, 8}}, {}); }));
  EXPECT_TRUE(throws<BadRequest>([&] { make_plan({.shape = {8, 8, 8}, .decomposition = {2, 3}}, {}); }, {"2x3"}));
  EXPECT_TRUE(throws<BadRequest>([&] { make_plan(small_slabs(), {.choices = "{\"grid\": "}); }));
  EXPECT_TRUE(throws<Error>([&] { make_plan(small_slabs(), {.transport = Transport::nccl}); }, {"nccl"}));
  EXPECT_TRUE(throws<Error>([&] { make_plan({.shape = {30011, 4}}, {.workspace_limit = 1}); }, {"limit"}));
}

}  // namespace
}  // namespace wefft::test
