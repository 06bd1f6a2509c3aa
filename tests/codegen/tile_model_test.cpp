// The model finds a tile for every length that it accepts, and says why it refuses the others.
#include "tests/codegen/common.hpp"

namespace wefft::test {
namespace {

using TileModel = testing::TestWithParam<int>;

void expect_sound_tiles(const Problem& problem, const Gpu& gpu) {
  const Blueprint blueprint = make_blueprint(problem, {.gpu = gpu}, kWholeAxes);
  for (Direction direction : kDirections) {
    const Sweep sweep = only_sweep(blueprint, direction);
    EXPECT_EQ(tile_fault(lines_of(sweep), sweep.tile, gpu), "") << summary(problem) << ", " << name_of(direction);
  }
}

TEST_P(TileModel, ChoosesATileThatCanRunForSupportedLengths) {
  const Gpu gpu = typical_gpu(GetParam());
  Random random(gpu.arch);
  for (Index length : smooth_lengths(2, 4096)) {
    // All of them for the least shared memory and for the most, and a sample for the rest.
    if (gpu.arch != 75 && gpu.arch != 90 && !random.one_in(4)) continue;
    for (Precision precision : {f32, f64}) {
      for (LineKind kind : kLineKinds) expect_sound_tiles(lines_problem(kind, length, kManyLines, precision), gpu);
      expect_sound_tiles({.shape = {length, kManyLines}, .kind = {r2c, Kind::none}, .precision = precision}, gpu);
    }
  }
}

TEST_P(TileModel, ChoosesATileThatCanRunForTheLongestLines) {
  const Gpu gpu = typical_gpu(GetParam());
  for (Precision precision : {f32, f64}) {
    const std::vector<Index> lengths = smooth_lengths(2, gpu.shared_bytes_per_block / Element{precision}.bytes());
    for (auto length = lengths.end() - 8; length != lengths.end(); ++length) {
      for (LineKind kind : kLineKinds) expect_sound_tiles(lines_problem(kind, *length, kManyLines, precision), gpu);
    }
  }
}

TEST_P(TileModel, ChoosesATileThatCanRunForLargePrimes) {
  for (Index length : {17, 62, 37, 83, 19 * 64, 1009, 2039}) {
    for (LineKind kind : kLineKinds)
      expect_sound_tiles(lines_problem(kind, length, kManyLines, f64), typical_gpu(GetParam()));
  }
}

TEST_P(TileModel, GeneratesLinesBeyondSharedMemory) {
  const Gpu gpu = typical_gpu(GetParam());
  const Index most = gpu.shared_bytes_per_block / Element{f64}.bytes();
  for (Index length : {smooth_lengths(most + 1, 2 * most).front(), Index{1} << 20, Index{1009} * 83}) {
    const Blueprint blueprint = make_blueprint({.shape = {length, 12}}, {.gpu = gpu});
    EXPECT_EQ(blueprint.choices.engines, std::vector(2, Engine::generated)) << length;
  }
}

TEST_P(TileModel, ConvolvesPrimesBeyondSharedMemoryInSeveralKernels) {
  const Machine machine{.gpu = typical_gpu(GetParam())};
  for (Index length : {kPrimeBeyondBlocks, 6 * kPrimeBeyondBlocks}) {
    const Blueprint blueprint = make_blueprint({.shape = {length, 12}}, machine);
    EXPECT_EQ(blueprint.choices.engines, (std::vector{Engine::generated, Engine::generated}));
    const std::vector<KernelSource> filters = kernels_with(blueprint, {"Filtered<"});
    ASSERT_EQ(filters.size(), 2U);
    EXPECT_LE(filters.front().shared_bytes, machine.gpu.shared_bytes_per_block);
  }
}

INSTANTIATE_TEST_SUITE_P(, TileModel, testing::Values(75, 80, 86, 90, 120), testing::PrintToStringParamName());

}  // namespace
}  // namespace wefft::test
