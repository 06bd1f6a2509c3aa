#include "planner/base/geometry.hpp"

#include <map>
#include <numeric>
#include <set>

#include "planner/base/partition.hpp"

namespace wefft {
namespace {

bool meet(const Box& a, const Box& b) {
  for (int dim = 0; dim < count(a.lower); ++dim) {
    if (std::max(a.lower[dim], b.lower[dim]) >= std::min(a.lower[dim] + a.extent[dim], b.lower[dim] + b.extent[dim]))
      return false;
  }
  return true;
}

}  // namespace

Extents prime_factors(Index number) {
  Extents primes;
  for (Index prime = 2; number > 1; ++prime) {
    if (prime * prime > number) prime = number;
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  return primes;
}

Extents divisors_of(Index number) {
  std::set<Index> found{1};
  for (Index prime : prime_factors(number)) {
    for (Index divisor : Extents(found.begin(), found.end())) found.insert(divisor * prime);
  }
  return {found.begin(), found.end()};
}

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

Order natural_order(int dims) {
  Order order(dims);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Extents dense_strides(const Extents& extents, const Order& order) {
  Extents strides(extents.size());
  Index stride = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); stride *= extents[*dim++]) strides[*dim] = stride;
  return strides;
}

bool is_one_to_one(const Extents& extents, const Extents& strides) {
  std::vector<std::pair<Index, Index>> dims;
  for (int dim = 0; dim < count(extents); ++dim) {
    if (extents[dim] > 1) dims.emplace_back(strides[dim], extents[dim]);
  }
  std::ranges::sort(dims);
  Index reach = 1;
  for (const auto& [stride, extent] : dims) {
    if (stride < reach) return false;
    reach += (extent - 1) * stride;
  }
  return true;
}

int GridSide::block_of_point(Index length, Index point) const {
  const Index small = length / parts;
  const Index large_blocks = length % parts;
  return static_cast<int>(point < large_blocks * (small + 1) ? point / (small + 1) : (point - large_blocks) / small);
}

int Distribution::ranks() const {
  if (partition) return count(partition->boxes);
  int ranks = 1;
  for (const GridSide& side : sides) ranks *= side.parts;
  return ranks;
}

bool share_grid(const Distribution& a, const Distribution& b) {
  return !a.partition && !b.partition && std::is_permutation(a.sides.begin(), a.sides.end(), b.sides.begin());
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
    const GridSide& side = distribution[dim];
    const int block = side.block_of_rank(rank);
    box.lower[dim] = side.block_start(shape[dim], block);
    box.extent[dim] = side.block_start(shape[dim], block + 1) - box.lower[dim];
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
    const GridSide& side = distribution[dim];
    if (side.parts == 1) continue;
    const Index begin = box.lower[dim];
    const Index end = begin + box.extent[dim];
    const int last = side.block_of_point(shape[dim], end - 1);
    std::vector<Overlap> finer;
    for (const Overlap& coarse : owners) {
      for (int block = side.block_of_point(shape[dim], begin); block <= last; ++block) {
        Overlap& part = finer.emplace_back(coarse);
        part.rank += block * side.rank_stride;
        part.box.lower[dim] = std::max(begin, side.block_start(shape[dim], block));
        part.box.extent[dim] = std::min(end, side.block_start(shape[dim], block + 1)) - part.box.lower[dim];
      }
    }
    owners = std::move(finer);
  }
  return owners;
}

std::vector<int> representative_ranks(const std::vector<std::pair<Extents, Distribution>>& spreads) {
  // Along each side of the process grid, a block's size changes only where the larger blocks end.
  std::map<int, std::set<int>> blocks_by_stride;
  for (const auto& [shape, distribution] : spreads) {
    for (int dim = 0; dim < count(shape); ++dim) {
      const GridSide& side = distribution[dim];
      blocks_by_stride[side.rank_stride].insert({0, static_cast<int>(shape[dim] % side.parts)});
    }
  }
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
