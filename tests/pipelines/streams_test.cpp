// A pipeline in the caller's own graph.
#include "tests/pipelines/arrays.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"

namespace wefft::test {
namespace {

class GpuPipelineGraphs : public testing::Test {
 protected:
  void SetUp() override { skip_without(Device::gpu); }
};

TEST_F(GpuPipelineGraphs, KeepTheParametersOfEachCapturedCall) {
  const Operator scale{.body = "out[0] *= a; count += 1;", .ports = {{"a"}, {"count", Role::sum}}};
  Problem problem{.shape = {12, 10, 8}, .kind = r2c, .in_place = true};
  const Field input = random_source(problem, Direction::forward, 1);
  problem.pipeline = {Direction::forward, scale, Direction::backward};
  const Context context = Context::local({0, 0});
  Plan plan(context, problem);
  Array<std::byte> u = input_with(context, plan, input);
  auto count = plan.make_array<double>("count");
  const OwnedStream stream = make_stream();
  const CallersGraph graph(stream.get(), [&] {
    for (double a : {2, 3}) plan.run(u, u, {{"a", a}, {"count", count}}, stream.get());
  });
  graph.launch(stream.get());
  plan.run(u, u, {{"a", 0.25}, {"count", count}}, stream.get());
  graph.launch(stream.get());

  Field expected = input;
  for (Exact& value : expected.values) value *= 9;
  EXPECT_LE(error_in(context, plan, u, expected), 1e-14);
  EXPECT_EQ(count.to_host(1), std::vector<double>{12 * 10 * 5});
}

}  // namespace
}  // namespace wefft::test
