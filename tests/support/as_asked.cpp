#include "tests/support/as_asked.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/field.hpp"
#include "tests/support/random_sphere.hpp"
#include "tests/support/random_storage.hpp"

namespace wefft::test {
namespace {

Extents dense_strides(const Storage& storage, const Box& box, Index batch) {
  Extents strides(box.extent.size());
  Index stride = storage.interleaved ? batch : 1;
  const std::vector<int> order = axes_in_order(storage.order, count(strides));
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = stride;
    stride *= box.extent[*axis] + 2 * ghost_layers(storage, *axis);
  }
  return strides;
}

void expect_addresses(const Problem& problem, const Storage& storage, const Block& block, const Layout& layout) {
  const Extents strides = block.strides.empty() ? dense_strides(storage, layout.box(), problem.batch) : block.strides;
  Index offset = 0;
  Index with_ghosts = 1;
  Index last = 0;
  for (int axis = 0; axis < count(strides); ++axis) {
    const Index points = layout.box().extent[axis] + 2 * ghost_layers(storage, axis);
    EXPECT_TRUE(points == 1 || layout.strides()[axis] == strides[axis])
        << "axis " << axis << " has the stride " << layout.strides()[axis] << ", not " << strides[axis];
    offset += ghost_layers(storage, axis) * strides[axis];
    with_ghosts *= points;
    last += (points - 1) * strides[axis];
  }
  EXPECT_EQ(layout.offset(), offset);
  EXPECT_GT(static_cast<Index>(layout.size()), last + (problem.batch - 1) * layout.batch_stride());
  if (problem.batch == 1) return;
  if (block.batch_stride != 0 || storage.interleaved) {
    EXPECT_EQ(layout.batch_stride(), std::max<Index>(block.batch_stride, 1));
  } else if (block.strides.empty()) {
    EXPECT_EQ(layout.batch_stride(), with_ghosts);
  }
}

void expect_wave_vectors(const Problem& problem, const std::vector<Layout>& layouts) {
  const Sphere& sphere = *problem.sphere;
  std::vector<WaveVector> held;
  for (int rank = 0; rank < count(layouts); ++rank) {
    const std::vector<WaveVector> list = layouts[rank].wave_vectors();
    EXPECT_EQ(layouts[rank].box().extent, Extents{count(list)});
    EXPECT_TRUE(list.empty() || layouts[rank].box().lower == Extents{count(held)});
    EXPECT_TRUE(sphere.wave_vectors.empty() || list == sphere.wave_vectors[rank]) << "on rank " << rank;
    held.insert(held.end(), list.begin(), list.end());
  }
  EXPECT_EQ(layouts.front().global_shape(), Extents{count(held)});
  if (!sphere.wave_vectors.empty()) return;
  if (has_real_source(problem, Direction::forward)) {
    for (int entry = count(held) - 1; entry >= 0; --entry) {
      if (held[entry] != WaveVector{}) held.push_back(negated(held[entry]));
    }
  }
  std::ranges::sort(held);
  EXPECT_EQ(held, modes_within_cutoff(sphere, problem.shape));
}

}  // namespace

void expect_boxes_tile(const std::vector<Box>& boxes, const Extents& shape) {
  const Box whole{Extents(shape.size(), 0), shape};
  Index points = 0;
  for (int i = 0; i < count(boxes); ++i) {
    points += volume(boxes[i]);
    EXPECT_EQ(volume(intersect(boxes[i], whole)), volume(boxes[i]));
    for (int j = 0; j < i; ++j) EXPECT_EQ(volume(intersect(boxes[i], boxes[j])), 0);
  }
  EXPECT_EQ(points, volume(whole));
}

void expect_layouts_as_asked(const Problem& problem, Direction direction, const std::vector<Layout>& layouts) {
  const Storage& storage = direction == Direction::forward ? problem.input : problem.output;
  const bool is_real = has_real_source(problem, direction);
  if (problem.sphere && direction == Direction::backward) {
    expect_wave_vectors(problem, layouts);
  } else {
    std::vector<Box> boxes;
    for (const Layout& layout : layouts) boxes.push_back(layout.box());
    EXPECT_EQ(layouts.front().global_shape(), source_shape(problem, direction));
    expect_boxes_tile(boxes, layouts.front().global_shape());
  }
  for (int rank = 0; rank < count(layouts); ++rank) {
    SCOPED_TRACE(testing::Message() << (direction == Direction::forward ? "input" : "output") << " of rank " << rank);
    const Layout& layout = layouts[rank];
    const std::size_t number_bytes = (problem.precision == f32 ? sizeof(float) : sizeof(double)) * (is_real ? 1 : 2);
    EXPECT_EQ(layout.element_bytes(), problem.element_bytes != 0 ? problem.element_bytes : number_bytes);
    if (volume(layout.box()) == 0) continue;
    const Block block = storage.blocks.empty() ? Block() : storage.blocks[rank];
    EXPECT_TRUE(block.box.extent.empty() || block.box == layout.box());
    const bool may_have_long_rows = problem.in_place && is_real && std::ranges::count(kinds_of(problem), r2c) > 0;
    if (!may_have_long_rows || !block.strides.empty()) expect_addresses(problem, storage, block, layout);
  }
}

}  // namespace wefft::test
