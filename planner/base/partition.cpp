#include "planner/base/partition.hpp"

#include <optional>
#include <set>

namespace wefft {
namespace {

std::optional<Distribution> as_grid(const Partition& partition) {
  const std::vector<Box>& boxes = partition.boxes;
  Distribution grid(partition.shape.size());
  Index places = 1;
  for (int dim = 0; dim < grid.size(); ++dim) {
    std::set<Index> starts;
    for (const Box& box : boxes) starts.insert(box.lower[dim]);
    if (starts.size() == 1) continue;
    const auto second = std::ranges::find_if(boxes, [&](const Box& box) { return box.lower[dim] > 0; });
    grid[dim] = {count(starts), static_cast<int>(second - boxes.begin())};
    places *= grid[dim].parts;
    if (second == boxes.begin() || places > count(boxes)) return {};
  }
  for (int rank = 0; rank < count(boxes); ++rank) {
    if (block_of(partition.shape, grid, rank) != boxes[rank]) return {};
  }
  return grid;
}

}  // namespace

Partition::Partition(Extents whole, std::vector<Box> of_ranks) : shape(std::move(whole)), boxes(std::move(of_ranks)) {
  std::vector<std::set<Index>> found(shape.size());
  for (Box& box : boxes) {
    if (volume(box) == 0) {
      box = {Extents(shape.size()), Extents(shape.size())};
      box.extent.front() = shape.front();
      continue;
    }
    for (int dim = 0; dim < count(shape); ++dim) found[dim].insert(box.extent[dim]);
  }
  for (const std::set<Index>& along : found) extents.emplace_back(along.begin(), along.end());
}

Distribution listed_distribution(Partition partition) {
  Distribution distribution(partition.shape.size());
  for (int dim = 0; dim < distribution.size(); ++dim) {
    if (!partition.is_whole(dim)) distribution[dim].parts = count(partition.boxes);
  }
  distribution.partition = std::make_shared<const Partition>(std::move(partition));
  return distribution;
}

Distribution distribution_of(const Extents& shape, std::vector<Box> boxes) {
  Partition partition(shape, std::move(boxes));
  std::optional<Distribution> grid = as_grid(partition);
  return grid ? std::move(*grid) : listed_distribution(std::move(partition));
}

}  // namespace wefft
