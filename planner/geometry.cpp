#include "planner/geometry.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "planner/partition.hpp"

namespace wefft {
namespace {

bool meet(const Box& a, const Box& b) {
  for (int dim = 0; dim < count(a.lower); ++dim) {
    if (std::max(a.lower[dim], b.lower[dim]) >= std::min(a.lower[dim] + a.extent[dim], b.lower[dim] + b.extent[dim])) {
      return false;
    }
  }
  return true;
}

// The dimension along which the boxes are thinnest for their span, where an interval rules out the most.
int most_selective_dimension(std::span<const Box* const> boxes) {
  int best = 0;
  double best_slices = 0;
  for (int dim = 0; dim < count(boxes.front()->lower); ++dim) {
    Index first = boxes.front()->lower[dim];
    Index last = first;
    Index widest = 1;
    for (const Box* box : boxes) {
      first = std::min(first, box->lower[dim]);
      last = std::max(last, box->lower[dim]);
      widest = std::max(widest, box->extent[dim]);
    }
    const double slices = static_cast<double>(last - first) / static_cast<double>(widest);
    if (slices > best_slices) {
      best = dim;
      best_slices = slices;
    }
  }
  return best;
}

}  // namespace

Index product(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies<>());
}

Box intersect(const Box& a, const Box& b) {
  Box common = a;
  for (int dim = 0; dim < count(a.lower); ++dim) {
    common.lower[dim] = std::max(a.lower[dim], b.lower[dim]);
    const Index end = std::min(a.lower[dim] + a.extent[dim], b.lower[dim] + b.extent[dim]);
    common.extent[dim] = std::max<Index>(0, end - common.lower[dim]);
  }
  return common;
}

Box without_batch(const Box& box) {
  return {{box.lower.begin() + 1, box.lower.end()}, {box.extent.begin() + 1, box.extent.end()}};
}

void for_each_overlap(std::span<const Box* const> a, std::span<const Box* const> b,
                      const std::function<void(int, int)>& visit) {
  if (a.empty() || b.empty()) return;
  const int dim = most_selective_dimension(b);
  std::vector<std::pair<Index, int>> starts;
  Index widest = 0;
  for (int j = 0; j < count(b); ++j) {
    starts.emplace_back(b[j]->lower[dim], j);
    widest = std::max(widest, b[j]->extent[dim]);
  }
  std::sort(starts.begin(), starts.end());
  for (int i = 0; i < count(a); ++i) {
    const Index lower = a[i]->lower[dim];
    auto candidate = std::lower_bound(starts.begin(), starts.end(), std::pair(lower - widest + 1, 0));
    for (; candidate != starts.end() && candidate->first < lower + a[i]->extent[dim]; ++candidate) {
      if (meet(*a[i], *b[candidate->second])) visit(i, candidate->second);
    }
  }
}

Index Split::block_start(Index length, int block) const {
  return block * (length / parts) + std::min<Index>(block, length % parts);
}

int Split::block_of_point(Index length, Index point) const {
  const Index small = length / parts;
  const Index large_blocks = length % parts;
  return static_cast<int>(point < large_blocks * (small + 1) ? point / (small + 1) : (point - large_blocks) / small);
}

int Distribution::ranks() const {
  if (partition) return count(partition->boxes);
  int ranks = 1;
  for (const Split& split : splits) ranks *= split.parts;
  return ranks;
}

bool share_grid(const Distribution& a, const Distribution& b) {
  return !a.partition && !b.partition && std::is_permutation(a.splits.begin(), a.splits.end(), b.splits.begin());
}

Distribution grid_distribution(const std::vector<int>& grid, int dims) {
  Distribution distribution(dims);
  int stride = 1;
  for (int axis = count(grid) - 1; axis >= 0; --axis) {
    if (grid[axis] > 1) distribution[axis + 1] = {grid[axis], stride};
    stride *= grid[axis];
  }
  return distribution;
}

Box block_of(const Extents& shape, const Distribution& distribution, int rank) {
  if (distribution.partition) {
    const Partition& partition = distribution.partition->for_shape(shape);
    Box box = partition.boxes[rank];
    for (int dim = 1; dim < count(shape) && volume(box) > 0; ++dim) {
      if (partition.is_whole(dim)) box.extent[dim] = shape[dim];
    }
    box.extent.front() = shape.front();
    return box;
  }
  Box box{shape, shape};
  for (int dim = 0; dim < count(shape); ++dim) {
    const Split& split = distribution[dim];
    const int block = split.block_of_rank(rank);
    box.lower[dim] = split.block_start(shape[dim], block);
    box.extent[dim] = split.block_start(shape[dim], block + 1) - box.lower[dim];
  }
  return box;
}

bool is_whole(const Extents& shape, const Distribution& distribution, int dim) {
  return distribution.partition ? distribution.partition->for_shape(shape).is_whole(dim) : distribution[dim].parts == 1;
}

Extents block_extents(const Extents& shape, const Distribution& distribution, int dim) {
  if (is_whole(shape, distribution, dim)) return {shape[dim]};
  if (distribution.partition) return distribution.partition->for_shape(shape).extents[dim];
  return {std::max<Index>(1, shape[dim] / distribution[dim].parts), ceil_div(shape[dim], distribution[dim].parts)};
}

std::vector<Overlap> owners_of(const Box& box, const Extents& shape, const Distribution& distribution) {
  if (volume(box) == 0) return {};
  if (distribution.partition) {
    std::vector<Overlap> owners;
    for (int rank = 0; rank < distribution.ranks(); ++rank) {
      const Box block = block_of(shape, distribution, rank);
      if (meet(box, block)) owners.push_back({rank, intersect(box, block)});
    }
    return owners;
  }
  std::vector<Overlap> owners{{0, box}};
  for (int dim = 0; dim < count(shape); ++dim) {
    const Split& split = distribution[dim];
    if (split.parts == 1) continue;
    const Index begin = box.lower[dim];
    const Index end = begin + box.extent[dim];
    const int last = split.block_of_point(shape[dim], end - 1);
    std::vector<Overlap> finer;
    for (const Overlap& coarse : owners) {
      for (int block = split.block_of_point(shape[dim], begin); block <= last; ++block) {
        Overlap& part = finer.emplace_back(coarse);
        part.rank += block * split.rank_stride;
        part.box.lower[dim] = std::max(begin, split.block_start(shape[dim], block));
        part.box.extent[dim] = std::min(end, split.block_start(shape[dim], block + 1)) - part.box.lower[dim];
      }
    }
    owners = std::move(finer);
  }
  return owners;
}

std::vector<int> representative_ranks(const Extents& shape_a, const Distribution& a, const Extents& shape_b,
                                      const Distribution& b) {
  // Along each side of the process grid, a block's size changes only where the larger blocks end.
  std::map<int, std::set<int>> blocks_by_stride;
  const auto add = [&](const Extents& shape, const Distribution& distribution) {
    for (int dim = 0; dim < count(shape); ++dim) {
      const Split& split = distribution[dim];
      blocks_by_stride[split.rank_stride].insert({0, static_cast<int>(shape[dim] % split.parts)});
    }
  };
  add(shape_a, a);
  add(shape_b, b);
  std::vector<int> ranks{0};
  for (const auto& [stride, blocks] : blocks_by_stride) {
    std::vector<int> more;
    for (int rank : ranks) {
      for (int block : blocks) more.push_back(rank + block * stride);
    }
    ranks = std::move(more);
  }
  return ranks;
}

}  // namespace wefft
