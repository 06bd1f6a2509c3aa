#include "planner/problem/storage.hpp"

#include <algorithm>
#include <limits>

#include "planner/base/partition.hpp"

namespace wefft {
namespace {

bool has_own_strides(const Block& block) { return !block.strides.empty() || block.batch_stride != 0; }

Order named_order(const Storage& storage, int axes) {
  Order order = natural_order(axes + 1);
  if (storage.order.named == fortran_order) std::reverse(order.begin() + 1, order.end());
  for (int place = 0; place < count(storage.order.axes); ++place) order[place + 1] = storage.order.axes[place] + 1;
  if (storage.interleaved) std::rotate(order.begin(), order.begin() + 1, order.end());
  return order;
}

}  // namespace

Box box_of(const Block& block, Index batch, int axes) {
  Box box = block.box.extent.empty() ? Box{Extents(axes), Extents(axes)} : block.box;
  box.lower.insert(box.lower.begin(), 0);
  box.extent.insert(box.extent.begin(), batch);
  return box;
}

Extents ghosts_of(const Storage& storage, int axes) {
  if (std::all_of(storage.ghosts.begin(), storage.ghosts.end(), [](Index layers) { return layers == 0; })) return {};
  Extents ghosts = storage.ghosts.size() == 1 ? Extents(axes, storage.ghosts.front()) : storage.ghosts;
  ghosts.insert(ghosts.begin(), 0);
  return ghosts;
}

Order order_of(const Storage& storage, int axes) {
  Order order = named_order(storage, axes);
  const auto largest = std::max_element(storage.blocks.begin(), storage.blocks.end(),
                                        [](const Block& a, const Block& b) { return volume(a.box) < volume(b.box); });
  if (largest == storage.blocks.end() || largest->strides.empty()) return order;
  const Index batch_stride = largest->batch_stride != 0 ? largest->batch_stride
                             : storage.interleaved      ? 1
                                                        : std::numeric_limits<Index>::max();
  const auto stride = [&](int dim) { return dim == 0 ? batch_stride : largest->strides[dim - 1]; };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return stride(a) > stride(b); });
  return order;
}

Extents given_strides(const Storage& storage, const Block& block, const Extents& extents) {
  Extents strides = block.strides;
  strides.insert(strides.begin(), 0);
  if (block.strides.empty()) {
    strides = DistributedArray{.element = {}, .order = named_order(storage, count(extents) - 1)}.strides(extents);
  }
  Index room = 1;
  for (int dim = 1; dim < count(extents); ++dim) {
    // Along an axis of one point, callers give any stride.
    if (extents[dim] == 1) strides[dim] = std::max<Index>(1, strides[dim]);
    if (extents[dim] > 1) room = std::max(room, extents[dim] * strides[dim]);
  }
  strides.front() = block.batch_stride != 0 ? block.batch_stride : storage.interleaved ? 1 : room;
  return strides;
}

std::optional<Distribution> given_distribution(const Storage& storage, const Extents& shape) {
  if (storage.blocks.empty()) return {};
  std::vector<Box> boxes;
  for (const Block& block : storage.blocks) boxes.push_back(box_of(block, shape.front(), count(shape) - 1));
  return distribution_of(shape, std::move(boxes));
}

DistributedArray callers_array(const Storage& storage, Element element, Extents shape, Distribution distribution) {
  const int axes = count(shape) - 1;
  DistributedArray array{element, std::move(shape), std::move(distribution), order_of(storage, axes)};
  array.ghosts = ghosts_of(storage, axes);
  if (std::none_of(storage.blocks.begin(), storage.blocks.end(), has_own_strides)) return array;

  std::vector<Extents> strides;
  bool all_dense = true;
  for (const Block& block : storage.blocks) {
    const int rank = count(strides);
    const Extents extents = array.with_ghosts(array.box(rank).extent);
    const Extents dense = array.strides(extents);
    const bool has_points = volume(array.box(rank)) > 0;
    strides.push_back(has_points ? given_strides(storage, block, extents) : dense);
    for (int dim = 0; dim <= axes; ++dim)
      all_dense = all_dense && (extents[dim] == 1 || strides[rank][dim] == dense[dim]);
  }
  if (!all_dense) array.own_strides = std::make_shared<const std::vector<Extents>>(std::move(strides));
  return array;
}

}  // namespace wefft
