// The model finds a tile for every length that it accepts, and says why it refuses the others.
#include "tests/codegen/common.hpp"

namespace wefft::test {
namespace {

using TileModel = testing::TestWithParam<int>;

void expect_sound_tiles(const Problem& problem, const Gpu& gpu) {
  const Blueprint blueprint = make_blueprint(problem, {.gpu = gpu}, {.engines = {Engine::generated}});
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

void expect_left_to_cufft(Index length, const Gpu& gpu, const std::string& reason) {
  SCOPED_TRACE(length);
  const Problem problem{.shape = {length, 12}};
  const Blueprint blueprint = make_blueprint(problem, {.gpu = gpu});
  EXPECT_EQ(blueprint.choices.engines, (std::vector{Engine::cufft, Engine::generated}));
  ASSERT_EQ(blueprint.notes.size(), 1U);
  EXPECT_TRUE(blueprint.notes[0].starts_with("axis 0 uses cuFFT")) << blueprint.notes[0];
  EXPECT_NE(blueprint.notes[0].find(reason), std::string::npos) << blueprint.notes[0];
  EXPECT_TRUE(throws<Unsupported>([&] { make_blueprint(problem, {.gpu = gpu}, {.engines = {Engine::generated}}); },
                                  {"axis 0", reason}));
}

TEST_P(TileModel, LeavesLargePrimesToCufft) {
  for (Index length : {17, 34, 19 * 64, 1009, 4093}) {
    expect_left_to_cufft(length, typical_gpu(GetParam()), "prime factor above 13");
  }
}

TEST_P(TileModel, LeavesLinesBeyondSharedMemoryToCufft) {
  const Gpu gpu = typical_gpu(GetParam());
  const Index most = gpu.shared_bytes_per_block / Element{f64}.bytes();
  for (Index length : {smooth_lengths(most + 1, 2 * most).front(), Index{1} << 20}) {
    expect_left_to_cufft(length, gpu, "shared memory");
  }
}

INSTANTIATE_TEST_SUITE_P(, TileModel, testing::Values(75, 80, 86, 90, 120), testing::PrintToStringParamName());

}  // namespace
}  // namespace wefft::test
