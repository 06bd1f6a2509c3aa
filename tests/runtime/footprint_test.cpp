// Whether arrays overlap, against a list of their bytes.
#include "runtime/memory/footprint.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "planner/ir/distributed_array.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

struct ListedFootprint {
  Footprint footprint;
  std::vector<bool> has_byte;

  // Each stride steps over the smaller ones, as a caller's must.
  void add_random_part(Random& random) {
    const int dims = random.between(1, 4);
    const Index element_bytes = random.pick({2, 4, 8});
    Piece points{{Extents(dims), Extents(dims)}, 0, 0, random.between(0, 3), Extents(dims)};
    Order order = natural_order(dims);
    random.shuffle(order);
    std::vector<Index> elements{points.offset};
    Index span = 1;
    for (int dim : order) {
      const Index extent = points.box.extent[dim] = random.between(1, 4);
      const Index stride = points.strides[dim] = span * random.pick({1, 1, 2, 3}) + random.pick({0, 0, 1, 2, 5});
      span += (extent - 1) * stride;
      for (Index index = 0, known = count(elements); index < (extent - 1) * known; ++index)
        elements.push_back(elements[index] + stride);
    }
    footprint.add(points, element_bytes);
    has_byte.resize(std::max<Index>(count(has_byte), (points.offset + span) * element_bytes));
    for (Index element : elements) std::fill_n(has_byte.begin() + element * element_bytes, element_bytes, true);
  }

  bool shares_byte(const ListedFootprint& other, Index distance) const {
    for (Index byte = std::max<Index>(0, distance); byte < count(has_byte); ++byte) {
      if (has_byte[byte] && byte - distance < count(other.has_byte) && other.has_byte[byte - distance]) return true;
    }
    return false;
  }
};

TEST(Footprints, OverlapExactlyIfTheyShareAByte) {
  int overlapping = 0;
  int interleaved = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    ListedFootprint a;
    ListedFootprint b;
    for (int parts = random.pick({1, 1, 1, 2}); parts > 0; --parts) a.add_random_part(random);
    random.one_in(3) ? void(b = a) : b.add_random_part(random);
    ASSERT_EQ(a.footprint.end(), count(a.has_byte));
    ASSERT_EQ(a.footprint.first(), std::find(a.has_byte.begin(), a.has_byte.end(), true) - a.has_byte.begin());
    for (int attempt = 0; attempt < 12; ++attempt) {
      const Index distance = random.between(-count(b.has_byte), count(a.has_byte)) & ~random.pick({0, 1, 7});
      const bool expected = a.shares_byte(b, distance);
      ASSERT_EQ(a.footprint.overlaps(b.footprint, distance), expected) << "seed " << seed << ", distance " << distance;
      ASSERT_EQ(b.footprint.overlaps(a.footprint, -distance), expected) << "seed " << seed << ", distance " << distance;
      const bool spans_meet =
          a.footprint.first() < distance + b.footprint.end() && distance + b.footprint.first() < a.footprint.end();
      overlapping += expected ? 1 : 0;
      interleaved += spans_meet && !expected ? 1 : 0;
    }
  }
  EXPECT_GT(overlapping, 2000);
  EXPECT_GT(interleaved, 2000);
}

// Trying each row or point would not end.
TEST(Footprints, OfHugeArraysNeedNoSearch) {
  constexpr Index kSide = 1 << 15;
  const auto doubles = [](const Extents& extents, const Extents& strides) {
    Footprint footprint;
    footprint.add({{Extents(extents.size()), extents}, 0, 0, 0, strides}, 8);
    return footprint;
  };
  const Footprint columns = doubles({kSide, kSide, kSide}, {(kSide + 2) * (2 * kSide + 2), 2 * kSide + 2, 1});
  EXPECT_FALSE(columns.overlaps(columns, 8 * kSide));
  EXPECT_TRUE(columns.overlaps(columns, 8 * kSide - 1));
  EXPECT_TRUE(columns.overlaps(columns, 8 * (kSide + 3)));

  const Footprint fourths = doubles({kSide * kSide * kSide}, {4});
  const Footprint sixths = doubles({kSide * kSide * kSide}, {6});
  EXPECT_FALSE(fourths.overlaps(sixths, 8));
  EXPECT_TRUE(fourths.overlaps(sixths, 16));
}

}  // namespace
}  // namespace wefft::test
