#include "tests/support/random_storage.hpp"

#include <algorithm>
#include <numeric>

#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

// Now and then it is at an end, which leaves one side empty.
Index random_cut(Random& random, Index extent) {
  if (extent < 2 || random.one_in(10)) return random.one_in(2) ? 0 : extent;
  return 1 + static_cast<Index>(random.next() % (extent - 1));
}

void bisect(Random& random, const Box& box, int ranks, std::vector<Box>& boxes) {
  if (ranks == 1) return boxes.push_back(box);
  const int axis = random.between(0, count(box.extent) - 1);
  const int low_ranks = random.between(1, ranks - 1);
  Box low = box;
  Box high = box;
  low.extent[axis] = random_cut(random, box.extent[axis]);
  high.lower[axis] += low.extent[axis];
  high.extent[axis] -= low.extent[axis];
  bisect(random, low, low_ranks, boxes);
  bisect(random, high, ranks - low_ranks, boxes);
}

std::vector<Box> random_bricks(Random& random, const Extents& shape, int ranks) {
  const std::vector<int> grid = random_grid(random, count(shape), ranks);
  const bool is_even = random.one_in(2);
  std::vector<Box> boxes(ranks);
  int rank_stride = ranks;
  for (int axis = 0; axis < count(shape); ++axis) {
    Extents cuts{0, shape[axis]};
    for (int part = 1; part < grid[axis]; ++part) {
      cuts.push_back(is_even ? shape[axis] * part / grid[axis] : random_cut(random, shape[axis]));
    }
    std::ranges::sort(cuts);
    rank_stride /= grid[axis];
    for (int rank = 0; rank < ranks; ++rank) {
      const int part = rank / rank_stride % grid[axis];
      boxes[rank].lower.push_back(cuts[part]);
      boxes[rank].extent.push_back(cuts[part + 1] - cuts[part]);
    }
  }
  return boxes;
}

AxisOrder random_order(Random& random, int axes) {
  if (!random.one_in(3)) return random.pick({c_order, fortran_order});
  std::vector<int> order = axes_in_order(c_order, axes);
  random.shuffle(order);
  return order;
}

// `levels` lists the axes from the slowest to the fastest, and the batch among them as -1.
void give_strides(Random& random, const Storage& storage, const std::vector<int>& levels, Index batch, Block& block) {
  block.strides.resize(block.box.extent.size());
  Index stride = storage.interleaved ? 1 : random.pick({1, 1, 1, 1, 2, 3});
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    (*level < 0 ? block.batch_stride : block.strides[*level]) = stride;
    const Index points = *level < 0 ? batch : block.box.extent[*level] + 2 * ghost_layers(storage, *level);
    stride = stride * points + random.pick({0, 0, 1, 2, 5});
  }
  if (storage.interleaved && random.one_in(2)) block.batch_stride = 0;
}

void give_strides(Random& random, Storage& storage, int axes, Index batch) {
  std::vector<int> levels = axes_in_order(storage.order, axes);
  const int batch_level = storage.interleaved ? axes : random.one_in(4) ? random.between(0, axes) : 0;
  levels.insert(levels.begin() + batch_level, -1);
  const bool orders_differ = !storage.interleaved && random.one_in(8);
  const bool some_are_dense = random.one_in(4);
  for (Block& block : storage.blocks) {
    if (block.box.extent.empty() || volume(block.box) == 0 || (some_are_dense && random.one_in(2))) continue;
    if (orders_differ) random.shuffle(levels);
    give_strides(random, storage, levels, batch, block);
  }
  // Strides need no order beside them.
  if (random.one_in(3)) storage.order = {};
}

}  // namespace

std::vector<Box> random_tiling(Random& random, const Extents& shape, int ranks) {
  const int owners = random.one_in(6) ? random.between(1, ranks) : ranks;
  std::vector<Box> boxes;
  if (random.one_in(2)) {
    boxes = random_bricks(random, shape, owners);
  } else {
    bisect(random, {Extents(shape.size()), shape}, owners, boxes);
  }
  boxes.resize(ranks);
  if (random.one_in(2)) random.shuffle(boxes);
  return boxes;
}

Storage random_storage(Random& random, const Extents& shape, Index batch, int ranks) {
  Storage storage{.order = random_order(random, count(shape)), .interleaved = random.one_in(4)};
  if (random.one_in(3)) {
    storage.ghosts.resize(random.one_in(2) && shape.size() < 5 ? 1 : shape.size());
    for (Index& layers : storage.ghosts) layers = random.between(storage.ghosts.size() == 1 ? 1 : 0, 2);
  }
  if (random.one_in(3)) return storage;
  for (const Box& box : random_tiling(random, shape, ranks)) storage.blocks.push_back({.box = box});
  if (random.one_in(2)) give_strides(random, storage, count(shape), batch);
  return storage;
}

std::vector<int> axes_in_order(const AxisOrder& order, int axes) {
  if (!order.axes.empty()) return order.axes;
  std::vector<int> list(axes);
  std::iota(list.begin(), list.end(), 0);
  if (order.named == fortran_order) std::ranges::reverse(list);
  return list;
}

Index ghost_layers(const Storage& storage, int axis) {
  return storage.ghosts.empty() ? 0 : storage.ghosts[storage.ghosts.size() == 1 ? 0 : axis];
}

}  // namespace wefft::test
