#include "planner/base/geometry.hpp"

#include <set>
#include <utility>

#include "tests/planner/programs.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

Box random_box(Random& random, const Extents& shape) {
  Box box;
  for (Index length : shape) {
    const int lower = random.between(0, static_cast<int>(length) - 1);
    box.lower.push_back(lower);
    box.extent.push_back(random.between(0, static_cast<int>(length) - lower));
  }
  return box;
}

TEST(Geometry, IntersectsBoxes) {
  const Box box{{0, 2}, {4, 5}};
  EXPECT_EQ(intersect(box, {{3, 0}, {9, 4}}), (Box{{3, 2}, {1, 2}}));
  EXPECT_EQ(volume(intersect(box, {{4, 2}, {1, 5}})), 0) << "boxes that only touch";
  EXPECT_EQ(volume(intersect(box, {{9, 9}, {1, 1}})), 0) << "apart along two dimensions";
}

TEST(Geometry, TheFirstBlocksHoldOnePointMore) {
  for (int parts = 1; parts <= 9; ++parts) {
    for (Index length = 1; length <= 30; ++length) {
      const GridSide split{parts, 1};
      Index point = 0;
      for (int block = 0; block < parts; ++block) {
        ASSERT_EQ(split.block_start(length, block), point);
        const Index end = point + length / parts + (block < length % parts ? 1 : 0);
        for (; point < end; ++point) ASSERT_EQ(split.block_of_point(length, point), block);
      }
      ASSERT_EQ(split.block_start(length, parts), length);
    }
  }
}

TEST(Geometry, SplitsLengthsBeyond32Bits) {
  const Index length = (Index{1} << 47) + 1;
  const GridSide split{1 << 20, 1};
  EXPECT_EQ(split.block_start(length, split.parts - 1), length - (Index{1} << 27));
  EXPECT_EQ(split.block_of_point(length, length - 1), split.parts - 1);
}

TEST(Geometry, RanksAreRowMajorOnTheGrid) {
  const Extents shape{2, 5, 7, 6};
  const Distribution grid = grid_distribution({2, 3}, count(shape));
  EXPECT_EQ(block_of(shape, grid, 1), (Box{{0, 0, 3, 0}, {2, 3, 2, 6}}));
  EXPECT_EQ(block_of(shape, grid, 3), (Box{{0, 3, 0, 0}, {2, 2, 3, 6}}));
}

TEST(Geometry, OwnersAreExactlyTheRanksThatMeetABox) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const Extents shape{1, random.between(1, 9), random.between(1, 9), 3};
    const std::vector<int> grid{random.between(1, 5), random.between(1, 5)};
    const Distribution distribution = grid_distribution(grid, count(shape));
    const Box box = random.one_in(2) ? Box{{0, 0, 0, 0}, shape} : random_box(random, shape);

    std::vector<std::pair<int, Box>> expected;
    for (int rank = 0; rank < grid[0] * grid[1]; ++rank) {
      const Box common = intersect(box, block_of(shape, distribution, rank));
      if (volume(common) > 0) expected.emplace_back(rank, common);
    }
    std::vector<std::pair<int, Box>> found;
    for (const Overlap& owner : owners_of(box, shape, distribution)) found.emplace_back(owner.rank, owner.box);
    ASSERT_EQ(found, expected);
  }
}

TEST(Geometry, FindsTheSameOverlapsAsTryingEveryPair) {
  Random random(2);
  for (int round = 0; round < 50; ++round) {
    std::vector<Box> boxes(24);
    std::vector<const Box*> pointers;
    for (Box& box : boxes) pointers.push_back(&(box = random_box(random, {6, 40, 9})));
    const std::span<const Box* const> a = std::span(pointers).first(10);
    const std::span<const Box* const> b = std::span(pointers).subspan(10);

    std::multiset<std::pair<int, int>> expected;
    for (int i = 0; i < count(a); ++i) {
      for (int j = 0; j < count(b); ++j) {
        if (volume(intersect(*a[i], *b[j])) > 0) expected.emplace(i, j);
      }
    }
    std::multiset<std::pair<int, int>> found;
    for_each_overlap(a, b, [&](int i, int j) { found.emplace(i, j); });
    ASSERT_EQ(found, expected);
  }
}

TEST(Geometry, RepresentativeRanksHaveEveryPairOfBlockSizes) {
  Random random(3);
  for (int round = 0; round < 100; ++round) {
    const Extents shape{1, random.between(1, 20), random.between(1, 20), random.between(1, 20)};
    const std::vector<int> grid{random.between(1, 6), random.between(1, 6)};
    const Distribution input = grid_distribution(grid, count(shape));
    const Distribution output{input[0], input[3], input[1], input[2]};
    const auto sizes = [&](int rank) {
      return std::pair(block_of(shape, input, rank).extent, block_of(shape, output, rank).extent);
    };
    std::set<std::pair<Extents, Extents>> represented;
    for (int rank : representative_ranks({{shape, input}, {shape, output}})) represented.insert(sizes(rank));
    for (int rank = 0; rank < grid[0] * grid[1]; ++rank) ASSERT_TRUE(represented.contains(sizes(rank)));
  }
}

}  // namespace
}  // namespace wefft::test
