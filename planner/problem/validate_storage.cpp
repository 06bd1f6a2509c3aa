// The rules for the caller's boxes, orders, strides and ghosts.
#include <fmt/ranges.h>

#include <algorithm>

#include "planner/problem/names.hpp"
#include "planner/problem/storage.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

std::string ranges_of(const Box& box) {
  std::vector<std::string> ranges;
  for (int dim = 1; dim < count(box.lower); ++dim) {
    // The sum is unsigned, since a box that is being refused can overflow.
    const auto end = static_cast<std::uint64_t>(box.lower[dim]) + static_cast<std::uint64_t>(box.extent[dim]);
    ranges.push_back(fmt::format("{}:{}", box.lower[dim], static_cast<Index>(end)));
  }
  return fmt::format("[{}]", fmt::join(ranges, ", "));
}

void validate_order(const AxisOrder& order, int axes, std::string_view side) {
  name_of(order.named);
  const Order all = natural_order(axes);
  if (!order.axes.empty() && !std::is_permutation(order.axes.begin(), order.axes.end(), all.begin(), all.end())) {
    fail<BadRequest>("the {}'s order is ({}); it must list each of the axes 0 to {} once, the slowest first", side,
                     fmt::join(order.axes, ", "), axes - 1);
  }
}

void validate_ghosts(const Storage& storage, const Extents& shape, std::string_view side) {
  const int axes = count(shape) - 1;
  for (const Extents* given : {&storage.ghosts, &storage.upper_ghosts}) {
    if (count(*given) > 1 && count(*given) != axes)
      fail<BadRequest>("the {} has {} ghost widths for {} axes; give one, or one for each axis", side, given->size(),
                       axes);
    for (Index layers : *given) {
      if (layers < 0) fail<BadRequest>("the {} has {} ghost layers; the least is 0", side, layers);
    }
  }
  const GhostLayers ghosts = ghosts_of(storage, axes);
  double points = 1;
  for (int dim = 0; dim < count(ghosts.lower); ++dim)
    points *= static_cast<double>(shape[dim]) + static_cast<double>(ghosts.lower[dim]) +
              static_cast<double>(ghosts.upper[dim]);
  if (points > kMostPoints) fail<BadRequest>("with its ghosts, the {} is over the limit of 2^48 points", side);
}

Box checked_box(const Block& block, int rank, const Extents& shape, std::string_view side) {
  const int axes = count(shape) - 1;
  if (block.box != Box{} && (count(block.box.lower) != axes || count(block.box.extent) != axes)) {
    fail<BadRequest>("the {} box of rank {} has {} lower indices and {} extents; give {} of each", side, rank,
                     block.box.lower.size(), block.box.extent.size(), axes);
  }
  Box box = box_of(block, shape.front(), axes);
  const Index least = *std::min_element(box.extent.begin(), box.extent.end());
  if (least == 0) return box_of({}, shape.front(), axes);
  for (int dim = 1; dim <= axes; ++dim) {
    if (least < 0 || box.lower[dim] < 0 || box.extent[dim] > shape[dim] - box.lower[dim]) {
      fail<BadRequest>("the {} box {} of rank {} is outside the array, whose shape is {}", side, ranges_of(box), rank,
                       shape_text(Extents(shape.begin() + 1, shape.end())));
    }
  }
  return box;
}

// Halves `region`, which the boxes do not fill, until they do not touch it.
Box gap_in(Box region, const std::vector<Box>& boxes) {
  const auto covered = [&](const Box& part) {
    Index points = 0;
    for (const Box& box : boxes) points += volume(intersect(box, part));
    return points;
  };
  while (covered(region) > 0) {
    const auto dim = std::max_element(region.extent.begin() + 1, region.extent.end()) - region.extent.begin();
    Box half = region;
    half.extent[dim] /= 2;
    region.lower[dim] += half.extent[dim];
    region.extent[dim] -= half.extent[dim];
    if (covered(half) < volume(half)) region = half;
  }
  return region;
}

void validate_tiling(const std::vector<Box>& boxes, const Extents& shape, std::string_view side) {
  std::vector<const Box*> filled;
  for (const Box& box : boxes) {
    if (volume(box) > 0) filled.push_back(&box);
  }
  for_each_overlap(filled, filled, [&](int a, int b) {
    if (a == b) return;
    fail<BadRequest>("the {} boxes {} of rank {} and {} of rank {} overlap in {}; each point must have one owner", side,
                     ranges_of(*filled[a]), filled[a] - boxes.data(), ranges_of(*filled[b]), filled[b] - boxes.data(),
                     ranges_of(intersect(*filled[a], *filled[b])));
  });
  Index points = 0;
  for (const Box* box : filled) points += volume(*box);
  if (points == product(shape)) return;

  constexpr int kMostNamed = 8;
  std::vector<std::string> named;
  for (int index = 0; index < std::min(count(filled), kMostNamed); ++index) {
    named.push_back(fmt::format("{} of rank {}", ranges_of(*filled[index]), filled[index] - boxes.data()));
  }
  if (count(filled) != count(named) || named.empty()) named.emplace_back(named.empty() ? "all empty" : "...");
  fail<BadRequest>("the {} boxes leave a gap: no rank has {} of the shape {}. They are {}", side,
                   ranges_of(gap_in({Extents(shape.size()), shape}, boxes)),
                   shape_text(Extents(shape.begin() + 1, shape.end())), fmt::join(named, ", "));
}

}  // namespace

void validate_strides(const Storage& storage, int rank, Extents extents, std::string_view side) {
  const Block& block = storage.blocks[rank];
  const int axes = count(extents) - 1;
  if (!block.strides.empty() && count(block.strides) != axes) {
    fail<BadRequest>("the {} block of rank {} has {} strides for {} axes; give one for each, or none", side, rank,
                     block.strides.size(), axes);
  }
  if (product(extents) == 0) return;
  const GhostLayers ghosts = ghosts_of(storage, axes);
  for (int dim = 0; dim < count(extents); ++dim) extents[dim] += ghosts.both(dim);
  const auto refuse = [&](std::string_view rule) {
    fail<BadRequest>(
        "the {} block of rank {}, of {} points with its ghosts, has the strides ({}) and the batch stride {}; {}", side,
        rank, shape_text(Extents(extents.begin() + 1, extents.end())), fmt::join(block.strides, ", "),
        block.batch_stride, rule);
  };
  const auto require_in_range = [&](Index stride, int dim) {
    if (stride < 0) refuse("they must not be negative");
    if (stride > kMostPoints / extents[dim]) refuse("that is over the limit of 2^48 elements");
  };
  for (int axis = 0; axis < count(block.strides); ++axis) require_in_range(block.strides[axis], axis + 1);
  const Extents strides = given_strides(storage, block, extents);
  require_in_range(strides.front(), 0);
  if (!is_one_to_one(extents, strides))
    refuse("points would share elements. Each stride must step over all smaller ones");
}

void validate_storage(const Storage& storage, const Extents& shape, int ranks, std::string_view side) {
  validate_order(storage.order, count(shape) - 1, side);
  validate_ghosts(storage, shape, side);
  if (storage.blocks.empty()) return;
  if (count(storage.blocks) != ranks) {
    fail<BadRequest>("the {} has {} blocks, and there are {} ranks; give one for each", side, storage.blocks.size(),
                     ranks);
  }
  std::vector<Box> boxes;
  for (int rank = 0; rank < ranks; ++rank) boxes.push_back(checked_box(storage.blocks[rank], rank, shape, side));
  validate_tiling(boxes, shape, side);
  for (int rank = 0; rank < ranks; ++rank) validate_strides(storage, rank, boxes[rank].extent, side);
}

}  // namespace wefft
