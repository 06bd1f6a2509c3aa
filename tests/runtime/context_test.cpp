// Making contexts, and the lifetimes of what is made from them.
#include <optional>
#include <thread>

#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

TEST(NewContext, RefusesImpossibleRankCounts) {
  EXPECT_TRUE(throws<BadRequest>([] { Context::cpu(0); }));
  EXPECT_TRUE(throws<BadRequest>([] { Context::cpu(-3); }, {"-3"}));
  EXPECT_TRUE(throws<BadRequest>([] { Context::cpu((1 << 20) + 1); }, {"1048577"}));
  EXPECT_TRUE(throws<BadRequest>([] { Context::local({}); }));
}

TEST(NewContext, NeverFallsBackFromACardThatIsNotThere) {
  const char* missing = WEFFT_HAVE_CUDA ? "GPU" : "CUDA";
  EXPECT_TRUE(throws<Error>([] { Context::local({gpu_count()}); }, {missing}));
  EXPECT_TRUE(throws<Error>([] { Context::local({-1}); }, {missing}));
}

class Contexts : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, Contexts);

TEST_P(Contexts, DescribeTheirRanks) {
  const Context context = make_context(3);
  EXPECT_EQ(context.size(), 3);
  EXPECT_EQ(context.local_ranks(), 3);
  EXPECT_EQ(context.first_rank(), 0);
  EXPECT_EQ(context.on_gpu(), GetParam().device == Device::gpu);
  EXPECT_EQ(context.gpu(0), context.on_gpu() ? 0 : -1);
  EXPECT_NE(context.describe().find("3 ranks"), std::string::npos) << context.describe();
}

TEST_P(Contexts, AreKeptAliveByPlansAndArrays) {
  std::optional<Context> context = make_context(4);
  std::optional<Plan> plan(std::in_place, *context, uneven_pencils());
  const Layouts inputs = source_layouts(*context, *plan, Direction::forward);
  context.reset();

  const Field field = random_source(uneven_pencils(), Direction::forward, 1);
  auto u = plan->make_input<double>();
  auto u_hat = plan->make_output<Complex>();
  auto u_again = plan->make_input<double>();
  scatter(field, inputs, u);
  plan->forward(u, u_hat);
  plan->backward(u_hat, u_again);
  // On a GPU the transforms may still be running.
  plan.reset();
  expect_close(gather(u_again, inputs), field, inputs);
}

TEST_P(Contexts, OutliveTheirPlans) {
  const Context context = make_context(4);
  std::optional<Plan> first(std::in_place, context, uneven_pencils());
  Plan second(context, uneven_pencils());
  expect_right(context, *first, uneven_pencils());
  first.reset();
  expect_right(context, second, uneven_pencils());
}

TEST_P(Contexts, AreIndependentAcrossThreads) {
  const auto work = [](const Context& context, Engine engine) {
    for (int round = 0; round < 5; ++round)
      EXPECT_NO_THROW(expect_right(context, uneven_pencils(), {.engine = engine}));
  };
  std::vector<std::thread> threads;
  for (Engine engine : {Engine::automatic, Engine::automatic, Engine::cufft}) {
    threads.emplace_back(work, make_context(4), engine);
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_P(Contexts, SayHowManyBytesAPlanNeedsThatCannotFit) {
  if (WEFFT_SANITIZE) GTEST_SKIP() << "the address sanitizer ends a process that asks for so much";
  const Context context = make_context(2);
  const Problem huge{.shape = {4096, 4096, 4096}, .batch = 4096, .in_place = true};
  EXPECT_TRUE(throws<DeviceError>([&] { return Plan(context, huge); }, {"bytes"}));
  EXPECT_TRUE(throws<DeviceError>([&] { return Workspace(context, SIZE_MAX); }, {"bytes"}));
  expect_right(context, small_slabs());
}

}  // namespace
}  // namespace wefft::test
