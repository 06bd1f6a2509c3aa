#include "planner/ir/distributed_array.hpp"

#include <algorithm>
#include <numeric>

#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

// The bound that all the numbers meet, once `resize` has changed each.
template <class Resize = std::identity>
Bound bound_of(const Extents& numbers, Resize resize = {}) {
  Bound bound{0, 0};
  for (Index number : numbers) bound = {std::max(bound.most, resize(number)), std::gcd(bound.divisor, resize(number))};
  return bound;
}

// Whether arithmetic can tell which block of `other` has a point of a block of `own`.
bool cuts_regularly(const Extents& shape, const Distribution& own, const Distribution& other) {
  for (int dim = 0; own.partition && dim < count(shape); ++dim) {
    if (other[dim].parts > 1 && !is_whole(shape, own, dim)) return false;
  }
  return !other.partition;
}

// Where the blocks of `other` cut a block of `own`.
std::vector<Cut> cuts_between(const Extents& shape, const Distribution& own, const Distribution& other) {
  std::vector<Cut> cuts;
  for (int dim = 0; dim < count(shape); ++dim) {
    const Index length = shape[dim];
    const int parts = other[dim].parts;
    if (parts == 1 || other[dim] == own[dim] || length == 1) continue;
    const bool spans = is_whole(shape, own, dim);
    Index pieces = std::min<Index>(parts, length);
    if (!spans) {
      pieces = std::min(pieces, (ceil_div(length, own[dim].parts) - 1) / std::max<Index>(1, length / parts) + 2);
    }
    cuts.push_back({dim, length, parts, static_cast<int>(pieces), spans});
  }
  return cuts;
}

// The strides of dense blocks, or of dense messages, whose extents have these bounds.
std::vector<Bound> stride_bounds(const Order& order, const std::vector<Bound>& extents) {
  std::vector<Bound> strides(extents.size());
  Bound stride;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    strides[*dim] = stride;
    stride = stride * extents[*dim];
  }
  return strides;
}

std::vector<Bound> own_stride_bounds(const DistributedArray& array) {
  std::vector<Extents> by_dim(array.shape.size());
  for (int rank = 0; rank < count(*array.own_strides); ++rank) {
    if (volume(array.box(rank)) == 0) continue;
    for (int dim = 0; dim < count(by_dim); ++dim) by_dim[dim].push_back((*array.own_strides)[rank][dim]);
  }
  std::vector<Bound> strides;
  for (const Extents& along : by_dim) strides.push_back(bound_of(along));
  if (!array.capacities.empty() && array.order.front() == 0) {
    strides.front() = {std::max(strides.front().most, bound_of(array.capacities).most), 1};
  }
  return strides;
}

}  // namespace

Extents DistributedArray::with_ghosts(Extents extents) const {
  for (int dim = 0; dim < count(extents); ++dim) extents[dim] += ghosts.both(dim);
  for (int dim = 0; dim < count(spare); ++dim) extents[dim] += spare[dim];
  return extents;
}

void DistributedArray::make_room(const Extents& room) {
  // Nothing lies behind the slowest dimension.
  spare = Extents(shape.size());
  for (int dim = 0; dim < count(shape); ++dim) spare[dim] = dim == order.front() ? 0 : room[dim] - shape[dim];
  if (std::ranges::count(spare, 0) == count(spare)) spare.clear();
}

void DistributedArray::align_rows(Index bytes) {
  const Index multiple = std::max<Index>(1, bytes / element.bytes());
  const Bound row = extent_bound(order.back());
  if (row.most >= 2 * multiple && row.divisor % multiple != 0) row_multiple = std::max(row_multiple, multiple);
}

DistributedArray DistributedArray::with_batch(Index batch) const {
  DistributedArray array = *this;
  array.shape.front() = batch;
  if (missing) array.missing->extent.front() = batch;
  return array;
}

DistributedArray DistributedArray::slice(const Shuffle& ring, Index part) const {
  DistributedArray array = *this;
  array.shape[ring.dim] = ring.planes_in(part);
  return array;
}

Box DistributedArray::spilled_box(int rank) const {
  Box points = box(rank);
  const auto [dim, planes] = spill.value();
  const Index kept = std::max<Index>(0, points.extent[dim] - planes);
  points.lower[dim] += kept;
  points.extent[dim] -= kept;
  return points;
}

Index DistributedArray::spilled_size(int rank) const {
  return spill ? spilled_box(rank).extent[spill->dim] * strides_of(rank)[spill->dim] : 0;
}

Index DistributedArray::size(int rank) const {
  const Extents inner = box(rank).extent;
  if (product(inner) == 0) return 0;
  Extents extents = with_ghosts(inner);
  if (own_strides) {
    Index end = 0;
    for (const Piece& piece : without_missing({{{Extents(inner.size()), extents}, 0, 0, 0, (*own_strides)[rank]}}))
      end = std::max(end, piece.offset + piece.span());
    return end;
  }
  extents[order.back()] = round_up(extents[order.back()] + row_slack, row_multiple);
  return product(extents) - missing_points(rank) - spilled_size(rank);
}

Index DistributedArray::most_bytes() const {
  Index most = bytes(0);
  // Of regular dense blocks, the first is the largest.
  if (!own_strides && !distribution.partition) return most;
  for (int rank = 1; rank < distribution.ranks(); ++rank) most = std::max(most, bytes(rank));
  return most;
}

Extents DistributedArray::strides(Extents extents) const {
  extents[order.back()] = round_up(extents[order.back()] + row_slack, row_multiple);
  return dense_strides(extents, order);
}

Extents DistributedArray::strides_of(int rank) const {
  if (own_strides) return (*own_strides)[rank];
  Extents dense = strides(with_ghosts(box(rank).extent));
  dense.front() -= missing_points(rank) / std::max<Index>(1, shape.front());
  return dense;
}

Index DistributedArray::offset_of(int rank) const {
  if (ghosts.empty() || volume(box(rank)) == 0) return 0;
  return std::inner_product(ghosts.lower.begin(), ghosts.lower.end(), strides_of(rank).begin(), Index{0});
}

Bound DistributedArray::extent_bound(int dim, const Distribution& blocks) const {
  if (!capacities.empty() && capacities[dim] > 0) return {capacities[dim], 1};
  return bound_of(block_extents(shape, blocks, dim));
}

Bound DistributedArray::part_bound(const Split& split, const Distribution& blocks) const {
  return bound_of(split.part_extents(block_extents(shape, blocks, split.dim)));
}

Order DistributedArray::effective_order() const {
  Order effective = order;
  std::erase_if(effective, [&](int dim) { return extent_bound(dim).most == 1; });
  return effective;
}

DistributedArray DistributedArray::dense(const Distribution& blocks, const Order& memory_order) const {
  DistributedArray array{element, shape, blocks, memory_order};
  array.capacities = capacities;
  return array;
}

DistributedArray DistributedArray::packed(const Distribution& other, const Order& wire_order) const {
  DistributedArray wire = dense(distribution, wire_order);
  if (!cuts_regularly(shape, distribution, other)) {
    wire.packed_for = other;
    return wire;
  }
  const Order effective = wire.effective_order();
  for (const Cut& cut : cuts_between(shape, distribution, other)) {
    if (extent_bound(cut.dim).most > 1 && cut.dim != effective.front()) wire.packed_for = other;
  }
  return wire;
}

Map DistributedArray::map(const Distribution& kernel, int rank, int value) const {
  Map pieces;
  if (is_packed() && kernel != distribution) {
    for (const auto& [owner, points] : owners_of(block_of(shape, kernel, rank), shape, distribution))
      pieces.push_back({points, owner, value, message_offset(kernel, points, owner), strides(points.extent)});
    return pieces;
  }
  if (is_packed()) {
    for (Message& message : messages(packed_for, rank, value)) pieces.push_back(std::move(message.piece));
    return pieces;
  }
  for (const Overlap& owner : owners_of(block_of(shape, kernel, rank), shape, distribution)) {
    pieces.push_back(block(owner.rank, value).part(owner.box));
  }
  return pieces;
}

Map DistributedArray::without_missing(Map pieces) const {
  if (!missing) return pieces;
  Map kept;
  for (const Piece& piece : pieces) {
    Box rest = piece.box;
    const Box corner = intersect(rest, *missing);
    if (volume(corner) == 0) kept.push_back(piece);
    for (int dim = count(rest.lower) - 1; dim > 0 && volume(corner) > 0; --dim) {
      rest.extent[dim] -= corner.extent[dim];
      if (volume(rest) > 0) kept.push_back(piece.part(rest));
      rest.lower[dim] = corner.lower[dim];
      rest.extent[dim] = corner.extent[dim];
    }
  }
  return kept;
}

Map DistributedArray::with_spill(Map pieces) const {
  if (!spill || pieces.empty()) return pieces;
  const Piece whole = pieces.front();
  const Piece apart{spilled_box(whole.rank), whole.rank, whole.value + 1, 0, whole.strides};
  const Box spilled = intersect(whole.box, apart.box);
  if (volume(spilled) == 0) return pieces;
  if ((pieces.front().box.extent[spill->dim] -= spilled.extent[spill->dim]) == 0) pieces.clear();
  pieces.push_back(apart.part(spilled));
  return pieces;
}

std::vector<Message> DistributedArray::messages(const Distribution& other, int rank, int value) const {
  std::vector<Message> runs;
  Index offset = 0;
  for (Overlap& peer : owners_of(box(rank), shape, other)) {
    const Index points = volume(peer.box);
    Extents packed_strides = strides(peer.box.extent);
    runs.push_back({peer.rank, {std::move(peer.box), rank, value, offset, std::move(packed_strides)}});
    offset += points;
  }
  return runs;
}

Index DistributedArray::message_offset(const Distribution& other, const Box& box, int rank) const {
  Box rest = this->box(rank);
  Index offset = 0;
  if (other.partition) {
    for (const Overlap& peer : owners_of(rest, shape, other)) {
      if (peer.box == box) break;
      offset += volume(peer.box);
    }
    return offset;
  }
  // The runs before it are those that come earlier along one dimension, and are level with it along all slower ones.
  for (int dim = 0; dim < count(shape); ++dim) {
    rest.extent[dim] = box.lower[dim] - rest.lower[dim];
    offset += volume(rest);
    rest.extent[dim] = box.extent[dim];
  }
  return offset;
}

Piece DistributedArray::in_slice(const Piece& whole, const Split& split, int part, bool is_message) const {
  const Box points = split.part(whole.box, part);
  // Every message spans the block along the dimension that is split.
  if (is_message || is_packed()) {
    const Index offset = whole.offset / whole.box.extent[split.dim] * points.extent[split.dim];
    return {points, whole.rank, whole.value, offset, strides(points.extent)};
  }
  const Box slice = split.part(box(whole.rank), part);
  return Piece{slice, whole.rank, whole.value, 0, strides(with_ghosts(slice.extent))}.part(points);
}

MapForm DistributedArray::form(const Distribution& kernel, const Split& split, bool is_sliced) const {
  const Distribution& cutter = is_packed() && kernel == distribution ? packed_for : distribution;
  MapForm result{element, {}, {}, effective_order(), row_multiple};
  // A cut has one length for all slices, and the last slice of a shuffle may be shorter.
  const bool cuts_shuffle = split.shuffle && kernel[split.dim].parts < cutter[split.dim].parts;
  if (cuts_regularly(shape, kernel, cutter) && !cuts_shuffle) {
    result.cuts = cuts_between(shape, kernel, cutter);
  } else if (kernel != cutter) {
    result.most_listed_pieces = cutter.ranks();
    for (int dim = 0; dim < count(shape); ++dim) {
      if (!is_whole(shape, cutter, dim)) result.listed_dims.push_back(dim);
    }
  }

  if (spill) {
    result.listed_dims = {spill->dim};
    result.most_listed_pieces = 2;
  }

  std::vector<Bound> extents;
  for (int dim = 0; dim < count(shape); ++dim) {
    const Bound own = extent_bound(dim, kernel);
    const Bound cut = extent_bound(dim, cutter);
    result.most_extents.push_back(own.most);
    Bound common =
        is_whole(shape, kernel, dim) ? cut : Bound{std::min(own.most, cut.most), std::gcd(own.divisor, cut.divisor)};
    Extents blocks = block_extents(shape, distribution, dim);
    const bool is_split = split.parts > 1 && dim == split.dim;
    if (is_split && split.shuffle && is_packed() && is_whole(shape, distribution, dim))
      blocks = block_extents(shape, packed_for, dim);
    if (is_split && is_sliced) common = bound_of(blocks = split.part_extents(blocks));
    if (!result.order.empty() && dim == result.order.back())
      result.piece_divisor = std::gcd(common.divisor, is_split ? part_bound(split, kernel).divisor : 0);
    const auto stored = [&](Index extent) {
      extent += with_ghosts(Extents(shape.size()))[dim];
      return dim == order.back() ? round_up(extent + row_slack, row_multiple) : extent;
    };
    const bool is_open = !capacities.empty() && capacities[dim] > 0;
    extents.push_back(is_packed() ? common : is_open ? Bound{stored(cut.most), stored(1)} : bound_of(blocks, stored));
  }
  result.has_gaps = has_gaps();
  if (!own_strides && ghosts.lower == ghosts.upper) result.ghosts = ghosts.lower;
  result.strides = own_strides ? own_stride_bounds(*this) : stride_bounds(order, extents);
  result.missing = missing;
  if (!split.shuffle) result.shuffle = shuffle;
  if (missing) result.strides.front().divisor = 1;
  if (result.order.empty() || result.order.back() != order.back()) result.row_multiple = 1;
  if (split.parts > 1 && split.dim == order.back() && !is_sliced)
    result.row_multiple = std::gcd(result.row_multiple, split.multiple);
  for (int dim = 0; dim < count(ghosts.lower); ++dim) {
    result.piece_divisor = std::gcd(result.piece_divisor, ghosts.lower[dim] * result.strides[dim].divisor);
  }
  return result;
}

bool same_addresses(const DistributedArray& a, const DistributedArray& b, int real_dim) {
  if (a.distribution != b.distribution || a.is_packed() || b.is_packed() || a.missing || b.missing) return false;
  if (a.spill || b.spill) return false;
  if (a.element.wire != b.element.wire || a.element.is_f16 != b.element.is_f16 ||
      (real_dim < 0 && a.element != b.element))
    return false;
  for (int dim = 0; dim < count(a.shape); ++dim) {
    if (dim != real_dim && a.shape[dim] != b.shape[dim]) return false;
  }
  for (int rank : representative_ranks(a, b)) {
    const Extents extents = a.box(rank).extent;
    if (product(extents) == 0) continue;
    if (a.offset_of(rank) * a.element.bytes() != b.offset_of(rank) * b.element.bytes()) return false;
    const Extents strides_a = a.strides_of(rank);
    const Extents strides_b = b.strides_of(rank);
    for (int dim = 0; dim < count(extents); ++dim) {
      const bool same = dim == real_dim ? strides_a[dim] == 1 && strides_b[dim] == 1
                                        : extents[dim] == 1 ||
                                              strides_a[dim] * a.element.bytes() == strides_b[dim] * b.element.bytes();
      if (!same) return false;
    }
  }
  return true;
}

bool are_parts_of_one(const DistributedArray& a, const DistributedArray& b) {
  if (a.distribution != b.distribution || a.is_packed() || b.is_packed() || a.element != b.element) return false;
  if (a.missing || b.missing || a.spill || b.spill) return false;
  return std::ranges::all_of(representative_ranks(a, b), [&](int rank) {
    Extents hull = a.box(rank).extent;
    std::ranges::transform(hull, b.box(rank).extent, hull.begin(), std::ranges::max);
    const Extents strides = a.strides_of(rank);
    return product(hull) == 0 ||
           (a.offset_of(rank) == b.offset_of(rank) && strides == b.strides_of(rank) && is_one_to_one(hull, strides));
  });
}

std::vector<int> representative_ranks(const DistributedArray& a, const DistributedArray& b) {
  return representative_ranks({&a, &b});
}

std::vector<int> representative_ranks(std::initializer_list<const DistributedArray*> arrays) {
  const Distribution& first = (*arrays.begin())->distribution;
  std::vector<std::pair<Extents, Distribution>> spreads;
  for (const DistributedArray* array : arrays) {
    if (array->own_strides || !share_grid(first, array->distribution)) return natural_order(first.ranks());
    spreads.emplace_back(array->shape, array->distribution);
  }
  std::vector<int> ranks = representative_ranks(spreads);
  for (const DistributedArray* array : arrays) {
    if (array->missing) ranks.push_back(owners_of(*array->missing, array->shape, array->distribution).front().rank);
  }
  return ranks;
}

bool fits_in(const DistributedArray& a, const DistributedArray& b) {
  return std::ranges::all_of(representative_ranks(a, b), [&](int rank) { return a.bytes(rank) <= b.bytes(rank); });
}

DistributedArray callers_array(const Storage& storage, Element element, Extents shape, Distribution distribution) {
  const int axes = count(shape) - 1;
  DistributedArray array{element, std::move(shape), std::move(distribution), order_of(storage, axes)};
  array.ghosts = ghosts_of(storage, axes);
  if (std::ranges::none_of(storage.blocks, has_own_strides)) return array;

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

DistributedArray on_each_rank(Element element, Index length, int ranks) {
  return {element, {1, ranks, length}, grid_distribution({ranks}, 3), natural_order(3)};
}

}  // namespace wefft
