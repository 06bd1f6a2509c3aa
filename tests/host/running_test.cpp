// Host plans on each kind of memory, and what a caller does with them.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "codegen/files.hpp"
#include "tests/host/host_trial.hpp"

namespace wefft::test {
namespace {

class HostPlans : public BackendTest {
 protected:
  static bool on_gpu() { return GetParam().device == Device::gpu; }

  /// This takes two rounds through the host, and scratch going backward.
  static HostPlan streaming(std::function<void(double)> progress = {}) {
    return {make_context(1), real_problem(), {.memory_limit = 6000, .progress = std::move(progress)}};
  }
  static Problem real_problem() { return {.shape = {12, 6, 10}, .kind = r2c}; }

  static void expect_rounds(const Problem& problem, std::size_t limit, int ranks, int rounds, std::string_view way) {
    HostPlan plan(make_context(ranks), problem, {.memory_limit = limit, .ranks = ranks});
    EXPECT_EQ(plan.rounds(), rounds);
    EXPECT_EQ(plan.ranks(), ranks);
    EXPECT_NE(plan.describe().find(way), std::string::npos) << plan.describe();
    for (bool pinned : {false, true}) expect_right_on_host(plan, problem, pinned);
  }
};
WEFFT_TEST_ON(kEachDevice, HostPlans);

TEST_P(HostPlans, RealArraysStreamInAndOutOfPlace) {
  expect_rounds(real_problem(), 6000, 1, 2, "streamed");
  expect_rounds(in_place(real_problem()), 6000, 2, 2, "streamed");
}

TEST_P(HostPlans, AnArrayThatTheRanksHoldTogetherIsScatteredAndGathered) {
  expect_rounds(real_problem(), 8000, 3, 2, "held on 3");
}

TEST_P(HostPlans, AnotherOrderInPlaceTakesARoundThroughScratch) {
  const Problem turned{
      .shape = {24, 10}, .kind = {Kind::none, c2c}, .in_place = true, .output = {.order = fortran_order}};
  expect_rounds(turned, 2048, 1, 2, "the scratch");
}

TEST_P(HostPlans, PipelinesStreamWithTheirFieldsAndSums) {
  const std::vector<Port> ports{{"p"},
                                {"t", Role::table, PortType::real, 2, 2},
                                {"f", Role::field},
                                {"s", Role::sum, PortType::complex},
                                {"d", Role::batch_sum}};
  Problem problem = real_problem();
  problem.batch = 2;
  expect_rounds(round_trip(problem, Space::spectral, {.outputs = 2, .ports = ports}), 24'000, 2, 3, "streamed");
}

TEST_P(HostPlans, PortsTakeVectorsAndCheckThem) {
  const Operator weigh{.body = "out[0] *= w; total += out[0];", .ports = {{"w", Role::field}, {"total", Role::sum}}};
  HostPlan plan(make_context(1), {.shape = {3, 2}, .kind = Kind::none, .numbers = Numbers::real, .pipeline = {weigh}});
  const std::vector<double> input(6, 2);
  const std::vector<double> weights{1, 2, 3, 4, 5, 6};
  std::vector<double> output(6);
  PinnedVector<double> total(1);
  plan.run(input, output, {{"w", weights}, {"total", total}});
  EXPECT_EQ(output, (std::vector<double>{2, 4, 6, 8, 10, 12}));
  EXPECT_EQ(total[0], 42);

  const auto refuses = [&](const std::vector<Binding>& bindings, std::string_view phrase) {
    return throws<BadRequest>([&] { plan.run(input, output, bindings); }, {phrase});
  };
  EXPECT_TRUE(refuses({{"w", std::vector<double>(5)}, {"total", total}}, "needs 48"));
  EXPECT_TRUE(refuses({{"w", std::vector<float>(12)}, {"total", total}}, "given as float"));
  EXPECT_TRUE(refuses({{"w", weights}, {"total", std::as_const(total)}}, "given as const"));
}

TEST_P(HostPlans, TheBatchMayLieBetweenTheAxes) {
  const Storage between{.blocks = {{.box = {{0, 0}, {12, 8}}, .strides = {24, 1}, .batch_stride = 8}}};
  const Problem problem{.shape = {12, 8}, .batch = 3, .input = between, .output = between};
  expect_rounds(problem, 100'000, 1, 1, "streamed");
  expect_rounds(round_trip(problem, Space::spectral, {.ports = {{"f", Role::batch_field}}}), 100'000, 1, 1, "streamed");
}

TEST_P(HostPlans, ALongAxisTakesFourSteps) {
  const Problem line{.shape = {720}, .batch = 2, .norm = Norm::ortho};
  expect_rounds(line, 6000, 2, 2, "twiddle");
  expect_rounds(in_place(line), 6000, 1, 2, "the scratch");
  const std::vector<Port> ports{{"t", Role::table, PortType::real, 2}, {"f", Role::batch_field}, {"s", Role::sum}};
  expect_rounds(round_trip(line, Space::spectral, {.outputs = 2, .ports = ports}), 12'000, 1, 3, "twiddle");
  Problem interleaved = line;
  interleaved.input.interleaved = interleaved.output.interleaved = true;
  expect_rounds(round_trip(interleaved, Space::spectral, {.ports = ports}), 12'000, 1, 3, "twiddle");
}

TEST_P(HostPlans, ALongRealAxisTakesFourSteps) {
  const Problem even{.shape = {720}, .kind = r2c, .batch = 2};
  expect_rounds(even, 5000, 2, 2, "twiddle");
  expect_rounds(in_place({.shape = {735}, .kind = r2c, .batch = 2, .norm = Norm::ortho}), 5000, 1, 2, "the scratch");
  const std::vector<Port> ports{{"t", Role::table, PortType::real, 2}, {"f", Role::batch_field}, {"s", Role::sum}};
  for (Space space : {Space::spectral, Space::real})
    expect_rounds(round_trip(even, space, {.outputs = 2, .ports = ports}), 10'000, 1, 3, "twiddle");
}

TEST_P(HostPlans, ShortLinesOfAnyKindTakeOneRound) {
  expect_rounds(in_place({.shape = {30}, .kind = r2c, .batch = 11}), 3000, 2, 1, "streamed");
  const Problem padded{.shape = {10}, .kind = Kind::dct2, .batch = 5, .pad = 1.5};
  expect_rounds(round_trip(padded, Space::spectral, {.ports = {{"t", Role::table}}}), 3000, 1, 1, "streamed");
}

// Its slices take several pinned buffers and threads.
TEST_P(HostPlans, ALargeArrayIsRightUnderASmallLimit) {
  const std::int64_t side = on_gpu() ? 256 : 64;
  const Problem problem{
      .shape = {side, 256, side}, .kind = on_gpu() ? c2c : Kind::none, .output = {.order = {1, 0, 2}}};
  HostPlan plan(make_context(1), problem, {.memory_limit = on_gpu() ? 32 << 20 : 12 << 20});
  const auto points = static_cast<std::size_t>(side * 256 * side);
  std::vector<Complex> input(points);
  Random random(1);
  for (Complex& value : input) value = {random.signed_fraction(), random.signed_fraction()};
  std::vector<Complex> output(points);
  plan.forward(input, output);

  Plan on_device(make_context(1), problem);
  auto source = on_device.make_input<Complex>();
  auto target = on_device.make_output<Complex>();
  source.copy_from_host(input);
  on_device.forward(source, target);
  const std::vector<Complex> expected = target.to_host();
  double error = 0;
  double norm = 0;
  for (std::size_t point = 0; point < points; ++point) {
    error += std::norm(output[point] - expected[point]);
    norm += std::norm(expected[point]);
  }
  EXPECT_LE(std::sqrt(error / norm), error_bound(f64));
}

TEST_P(HostPlans, MappedFilesServeAsArraysAndAsScratch) {
  HostPlan plan = streaming();
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const std::size_t bytes = plan.scratch_bytes(Direction::backward);
  write_file(folder.path() / "memory", std::string(2 * bytes, 0));
  const int file = open((folder.path() / "memory").c_str(), O_RDWR);
  auto* mapped = static_cast<std::byte*>(mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  close(file);
  ASSERT_NE(mapped, MAP_FAILED);

  std::vector<double> ones(plan.input_layout().size(), 1);
  plan.forward(ones, mapped);
  plan.use_scratch({mapped + bytes, bytes - 1});
  EXPECT_TRUE(throws<BadRequest>([&] { plan.backward(mapped, ones); }, {"scratch_bytes"}));
  plan.use_scratch({mapped + bytes, bytes});
  std::vector<double> again(ones.size());
  plan.backward(mapped, again);
  for (double value : again) EXPECT_NEAR(value, 1, 1e-15);
  EXPECT_EQ(*reinterpret_cast<double*>(mapped), 720);
  EXPECT_NE(*reinterpret_cast<double*>(mapped + bytes), 0);
  munmap(mapped, 2 * bytes);
}

TEST_P(HostPlans, ProgressEndsAtOneAndCanStopTheCall) {
  std::vector<double> shares;
  bool stops = true;
  HostPlan plan = streaming([&](double share) {
    if (std::exchange(stops, false)) throw std::runtime_error("stop");
    shares.push_back(share);
  });
  std::vector<double> input(plan.input_layout().size());
  std::vector<Complex> output(plan.output_layout().size());
  EXPECT_THROW(plan.forward(input, output), std::runtime_error);
  plan.forward(input, output);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  expect_right_on_host(plan, real_problem());
}

TEST_P(HostPlans, ReadOnlyMemoryIsOnlyASource) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  const std::shared_ptr<void> owner(pages, [&](void* start) { munmap(start, 2 * page); });
  constexpr int kPopulateRead = 22;
  if (madvise(pages, page, kPopulateRead) != 0) GTEST_SKIP() << "Linux tells this from 5.14 on";
  std::byte* read_only = static_cast<std::byte*>(pages) + page;
  ASSERT_EQ(mprotect(read_only, page, PROT_READ), 0);

  HostPlan plan(make_context(1), {.shape = {4, 4}});
  const std::vector<Complex> source(16);
  for (void* target : {read_only, read_only - sizeof(Complex)})
    EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(source, target); }, {"the target is read-only"}));
  EXPECT_NO_THROW(plan.forward(static_cast<const void*>(read_only), pages));
}

TEST_P(HostPlans, BadCallsAreRefused) {
  HostPlan plan = streaming();
  std::vector<double> input(plan.input_layout().size());
  std::vector<Complex> output(plan.output_layout().size());
  const auto refuses = [](const auto& call, std::string_view phrase) { return throws<BadRequest>(call, {phrase}); };
  EXPECT_TRUE(refuses([&] { plan.forward(std::span(input).first(719), output); }, "needs 5760"));
  EXPECT_TRUE(refuses([&] { plan.forward(output, output); }, "given as"));
  EXPECT_TRUE(refuses([&] { plan.forward(nullptr, output); }, "null"));
  EXPECT_TRUE(refuses([&] { plan.forward(static_cast<void*>(output.data()), output); }, "in_place"));
  EXPECT_TRUE(refuses([&] { plan.run(input, output); }, "no pipeline"));
  EXPECT_TRUE(refuses([&] { HostPlan(make_context(2), real_problem(), {.ranks = 3}); }, "the context has 2"));
  if (!on_gpu()) return;
  const auto on_device = Plan(make_context(1), real_problem()).make_input<double>();
  EXPECT_TRUE(refuses([&] { plan.forward(on_device.data(), output); }, "is on a GPU"));
}

}  // namespace
}  // namespace wefft::test
