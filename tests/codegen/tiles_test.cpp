// Tiles other than the model's first choice.
#include "tests/codegen/common.hpp"

namespace wefft::test {
namespace {

class OtherTiles : public BackendTest {
 protected:
  // Runs the first `number` of each direction's ranked tiles that `accept` takes, and perhaps alters.
  template <class Accept>
  static void expect_tiles_right(const Problem& problem, int number, Accept accept) {
    const Context context = make_context(1);
    const Blueprint usual = make_blueprint(problem, machine_of(context), kWholeAxes);
    std::vector<Choices> variants(number);
    for (Direction direction : kDirections) {
      const Sweep sweep = only_sweep(usual, direction);
      const Lines lines = lines_of(sweep);
      const std::string key = fmt::format("{}.{}", name_of(direction), lines.transform.dim - 1);
      int found = 0;
      for (Tile& tile : ranked_tiles(lines, usual.machine.gpu)) {
        if (found < number && accept(lines, tile) && tile != sweep.tile) variants[found++].tiles[key] = tile;
      }
      ASSERT_EQ(found, number);
    }
    for (const Choices& choices : variants) {
      SCOPED_TRACE(to_json(choices));
      Plan plan(context, problem, {.choices = to_json(choices)});
      EXPECT_EQ(blueprint_of(plan).choices.tiles, choices.tiles);
      expect_right(context, plan, problem);
    }
  }

  static bool any_tile(const Lines& /*lines*/, const Tile& /*tile*/) { return true; }

  static bool without_its_gaps(const Lines& lines, Tile& tile) {
    const Index padded_bytes = shared_layout(lines, tile).bytes;
    tile.padded = false;
    return shared_layout(lines, tile).bytes < padded_bytes;
  }
};

TEST_P(OtherTiles, ContiguousRunnersUp) {
  expect_tiles_right(lines_problem(LineKind::contiguous, 360, 21, f64), 2, any_tile);
}

TEST_P(OtherTiles, StridedRunnersUp) { expect_tiles_right(lines_problem(LineKind::strided, 96, 37, f32), 2, any_tile); }

TEST_P(OtherTiles, RealRunnersUp) { expect_tiles_right(lines_problem(LineKind::real, 280, 21, f64), 2, any_tile); }

TEST_P(OtherTiles, Unpadded) { expect_tiles_right(lines_problem(LineKind::real, 512, 21, f32), 1, without_its_gaps); }

TEST_P(OtherTiles, WithVectors) {
  expect_tiles_right(lines_problem(LineKind::strided, 120, 38, f32), 2,
                     [](const Lines& /*lines*/, const Tile& tile) { return tile.vector_width == 2; });
}

TEST_P(OtherTiles, WithAscendingRadicesAndIdleThreads) {
  expect_tiles_right(
      lines_problem(LineKind::contiguous, 210, 21, f32), 1, [](const Lines& /*lines*/, const Tile& tile) {
        return tile.radices.front() < tile.radices.back() && 210 / tile.radices.front() % tile.threads_per_line != 0;
      });
}

WEFFT_TEST_ON(kEachDevice, OtherTiles);

}  // namespace
}  // namespace wefft::test
