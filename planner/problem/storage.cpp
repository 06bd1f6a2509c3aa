#include "planner/problem/storage.hpp"

#include <algorithm>
#include <limits>

#include "planner/base/partition.hpp"

namespace wefft {
namespace {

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

GhostLayers ghosts_of(const Storage& storage, int axes) {
  const auto by_dim = [&](const Extents& given) {
    Extents layers = count(given) > 1 ? given : Extents(axes, given.empty() ? 0 : given.front());
    layers.insert(layers.begin(), 0);
    return layers;
  };
  GhostLayers ghosts{by_dim(storage.ghosts),
                     by_dim(storage.upper_ghosts.empty() ? storage.ghosts : storage.upper_ghosts)};
  const Extents none(axes + 1);
  return ghosts.lower == none && ghosts.upper == none ? GhostLayers{} : ghosts;
}

Order order_of(const Storage& storage, int axes) {
  Order order = named_order(storage, axes);
  const auto largest = std::ranges::max_element(
      storage.blocks, [](const Block& a, const Block& b) { return volume(a.box) < volume(b.box); });
  if (largest == storage.blocks.end() || largest->strides.empty()) return order;
  const Index batch_stride = largest->batch_stride != 0 ? largest->batch_stride
                             : storage.interleaved      ? 1
                                                        : std::numeric_limits<Index>::max();
  const auto stride = [&](int dim) { return dim == 0 ? batch_stride : largest->strides[dim - 1]; };
  std::ranges::stable_sort(order, [&](int a, int b) { return stride(a) > stride(b); });
  return order;
}

Storage storage_in(const Order& order) {
  Storage storage{.interleaved = order.back() == 0};
  for (int dim : order) {
    if (dim > 0) storage.order.axes.push_back(dim - 1);
  }
  return storage;
}

Extents given_strides(const Storage& storage, const Block& block, const Extents& extents) {
  Extents strides = block.strides;
  strides.insert(strides.begin(), 0);
  if (block.strides.empty()) strides = dense_strides(extents, named_order(storage, count(extents) - 1));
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

}  // namespace wefft
