// Sizes beyond 32-bit indices and beyond the limits of a launch's grid.
#include <array>
#include <numbers>

#include "tests/runtime/common.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

class LaunchLimits : public BackendTest {
 protected:
  // Only three planes across the long axis hold data, which keeps the direct reference affordable.
  static void expect_right_with_long_axis(int axis) {
    constexpr std::int64_t kLength = 2097152;
    Problem problem{.shape = {2, 2, 2}, .precision = f32};
    problem.shape[axis] = kLength;
    const std::int64_t stride = 4 >> axis;
    const Context context = make_context(2);
    Plan plan(context, problem, options());
    for (Direction direction : kDirections) {
      Field source(1, problem.shape);
      Random random(axis);
      for (std::int64_t index : {std::int64_t{3}, kLength / 3, kLength - 1}) {
        for (std::int64_t line = 0; line < 4; ++line) {
          source.values[(line / stride * kLength + index) * stride + line % stride] =
              Exact(random.between(1, 999), random.between(1, 999));
        }
      }
      Trial trial(context, plan, problem, direction, std::move(source));
      trial.run(plan);
      trial.expect_right();
    }
  }
};
WEFFT_TEST_ON(kEachGpuEngine, LaunchLimits);

TEST_P(LaunchLimits, LongFirstAxis) { expect_right_with_long_axis(0); }
TEST_P(LaunchLimits, LongMiddleAxis) { expect_right_with_long_axis(1); }
TEST_P(LaunchLimits, LongLastAxis) { expect_right_with_long_axis(2); }

TEST_P(LaunchLimits, LargeBatch) {
  expect_right(make_context(2), {.shape = {2, 3, 4}, .kind = r2c, .batch = 65536}, options());
}

using Point = std::array<std::int64_t, 3>;

template <class T>
T* address_of(Array<T>& array, const Layout& layout, const Point& point) {
  return array.data() + point[0] * layout.strides()[0] + point[1] * layout.strides()[1] + point[2];
}

template <class T>
T value_at(Array<T>& array, const Layout& layout, const Point& point) {
  T value;
  check_cuda(cudaMemcpy(&value, address_of(array, layout, point), sizeof(T), cudaMemcpyDeviceToHost));
  return value;
}

// The far corner, and random points.
std::vector<Point> sample_points(const Layout& layout) {
  const auto last = [&](int axis) { return static_cast<int>(layout.global_shape()[axis]) - 1; };
  Random random(1);
  std::vector<Point> points(100, {last(0), last(1), last(2)});
  for (std::size_t sample = 1; sample < points.size(); ++sample) {
    points[sample] = {random.between(0, last(0)), random.between(0, last(1)), random.between(0, last(2))};
  }
  return points;
}

// exp(2 pi i k.x / n)
Complex wave(const Problem& problem, const Point& k, const Point& x) {
  double turns = 0;
  for (int axis = 0; axis < 3; ++axis) {
    turns += static_cast<double>(k[axis] * x[axis] % problem.shape[axis]) / static_cast<double>(problem.shape[axis]);
  }
  return std::polar(1.0, 2 * std::numbers::pi * turns);
}

template <class T>
void make_impulse(Array<T>& array, const Layout& layout, const Point& point, T height) {
  check_cuda(cudaMemset(array.data(), 0, layout.bytes()));
  check_cuda(cudaMemcpy(address_of(array, layout, point), &height, sizeof(T), cudaMemcpyHostToDevice));
}

void expect_impulse_responses(Plan& plan, const Problem& problem) {
  const Layout input = plan.input_layout();
  const Layout output = plan.output_layout();
  auto u = plan.make_input<float>();
  auto u_hat = plan.make_output<std::complex<float>>();

  const Point spike{2045, 1999, 1037};
  make_impulse(u, input, spike, 1.0F);
  plan.forward(u, u_hat);
  for (const Point& k : sample_points(output)) {
    ASSERT_LE(std::abs(Complex(value_at(u_hat, output, k)) - std::conj(wave(problem, k, spike))), error_bound(f32));
  }

  // A mode and its implied conjugate, each of half the number of points, make a cosine of height 1.
  const Point mode{2043, 1777, 517};
  make_impulse(u_hat, output, mode, {1024.0F * 2048 * 1040, 0});
  plan.backward(u_hat, u);
  for (const Point& x : sample_points(input)) {
    ASSERT_NEAR(value_at(u, input, x), wave(problem, mode, x).real(), error_bound(f32));
  }
}

class HugeArrayOnGpu : public testing::Test {
  void SetUp() override { skip_without(Device::gpu); }
};

// One test for both engines, so that shards never hold two such arrays at once.
TEST_F(HugeArrayOnGpu, MatchesAnImpulsesResponse) {
  const Context context = Context::local({0});
  const Problem problem{.shape = {2048, 2048, 1040}, .kind = r2c, .precision = f32, .overwrite_source = true};
  constexpr std::size_t kArraysAndSlack = std::size_t{38} << 30;
  for (Engine engine : {Engine::automatic, Engine::cufft}) {
    SCOPED_TRACE(testing::PrintToString(Backend{Device::gpu, engine}));
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
    const std::size_t needed = kArraysAndSlack + Plan::workspace_bytes_for(context, problem, {.engine = engine});
    if (free_bytes < needed) GTEST_SKIP() << "it needs " << (needed >> 30) << " GiB of free GPU memory";
    Plan plan(context, problem, {.engine = engine});
    expect_impulse_responses(plan, problem);
  }
}

template <class Input>
void expect_long_line_right(Kind kind) {
  using Mode = std::complex<float>;
  constexpr std::int64_t kLength = std::int64_t{1} << 31;
  constexpr std::int64_t kImpulse = 1'987'654'321;
  Plan plan(Context::local({0}), {.shape = {kLength}, .kind = kind, .precision = f32, .in_place = true});
  EXPECT_EQ(plan.workspace().bytes(), 0U);
  Array<Input> line = plan.make_input<Input>();
  const auto read = [&]<class T>(std::int64_t index, T value) {
    check_cuda(cudaMemcpy(&value, reinterpret_cast<T*>(line.data()) + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  };
  const Input one = 1;
  check_cuda(cudaMemset(line.data(), 0, line.size() * sizeof one));
  check_cuda(cudaMemcpy(line.data() + kImpulse, &one, sizeof one, cudaMemcpyHostToDevice));
  void* memory = line.data();
  plan.forward(memory, memory);
  const std::int64_t last = kind == r2c ? kLength / 2 : kLength - 1;
  for (std::int64_t mode = last; mode > 0; mode = mode / 3 * 2) {
    const double turns = static_cast<double>(mode * kImpulse % kLength) / kLength;
    EXPECT_LT(std::abs(Complex(read(mode, Mode())) - std::polar(1.0, -2 * std::numbers::pi * turns)), 2e-6) << mode;
  }
  plan.backward(memory, memory);
  for (std::int64_t index : {std::int64_t{0}, kImpulse - 1, kImpulse, kLength - 1})
    EXPECT_LT(std::abs(read(index, Input()) - Input(index == kImpulse ? 1 : 0)), 2e-6) << index;
}

TEST_F(HugeArrayOnGpu, ALongLineStaysInPlace) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (free_bytes < std::size_t{17} << 30) GTEST_SKIP() << "it needs 17 GiB of free GPU memory";
  expect_long_line_right<std::complex<float>>(c2c);
  expect_long_line_right<float>(r2c);
}

}  // namespace
}  // namespace wefft::test
