#include "planner/distributed_array.hpp"

#include <algorithm>
#include <numeric>

namespace wefft {
namespace {

// Over the blocks that are not empty, after `resize`.
template <class Resize>
Bound block_bound(Index length, int parts, Resize resize) {
  const Index largest = resize(ceil_div(length, parts));
  const Index smallest = resize(std::max<Index>(1, length / parts));
  return {largest, std::gcd(largest, smallest)};
}

Bound block_bound(Index length, int parts) {
  return block_bound(length, parts, [](Index extent) { return extent; });
}

// Where the blocks of `other` cut a block of `own`.
std::vector<Cut> cuts_between(const Extents& shape, const Distribution& own, const Distribution& other) {
  std::vector<Cut> cuts;
  for (int dim = 0; dim < count(shape); ++dim) {
    const Index length = shape[dim];
    const int parts = other[dim].parts;
    if (parts == 1 || other[dim] == own[dim] || length == 1) continue;
    const bool spans = own[dim].parts == 1;
    Index pieces = std::min<Index>(parts, length);
    if (!spans) {
      pieces = std::min(pieces, (ceil_div(length, own[dim].parts) - 1) / std::max<Index>(1, length / parts) + 2);
    }
    cuts.push_back({dim, length, parts, static_cast<int>(pieces), spans});
  }
  return cuts;
}

Piece plain_piece(const DistributedArray& array, const Box& box, int owner, int value) {
  const Box block = array.box(owner);
  Piece piece{block, owner, value, 0, array.strides(block.extent)};
  piece.offset = piece.offset_of(box.lower);
  piece.box = box;
  return piece;
}

}  // namespace

Index DistributedArray::size(int rank) const {
  Extents extents = box(rank).extent;
  if (product(extents) == 0) return 0;
  extents[order.back()] = round_up(extents[order.back()] + row_slack, row_multiple);
  return product(extents);
}

Extents DistributedArray::strides(const Extents& extents) const {
  Extents result(extents.size());
  Index stride = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    result[*dim] = stride;
    stride *= dim == order.rbegin() ? round_up(extents[*dim] + row_slack, row_multiple) : extents[*dim];
  }
  return result;
}

Bound DistributedArray::extent_bound(int dim) const { return block_bound(shape[dim], distribution[dim].parts); }

Order DistributedArray::effective_order() const {
  Order effective = order;
  std::erase_if(effective, [&](int dim) { return extent_bound(dim).most == 1; });
  return effective;
}

DistributedArray DistributedArray::packed(const Distribution& other, const Order& wire_order) const {
  DistributedArray wire{element, shape, distribution, wire_order};
  const Order effective = wire.effective_order();
  for (const Cut& cut : cuts_between(shape, distribution, other)) {
    if (extent_bound(cut.dim).most > 1 && cut.dim != effective.front()) wire.packed_for = other;
  }
  return wire;
}

Map DistributedArray::map(const Distribution& kernel, int rank, int value) const {
  Map pieces;
  if (is_packed()) {
    for (Message& message : messages(packed_for, rank, value)) pieces.push_back(std::move(message.piece));
    return pieces;
  }
  for (const Overlap& owner : owners_of(block_of(shape, kernel, rank), shape, distribution)) {
    pieces.push_back(plain_piece(*this, owner.box, owner.rank, value));
  }
  return pieces;
}

std::vector<Message> DistributedArray::messages(const Distribution& other, int rank, int value) const {
  std::vector<Message> runs;
  Index offset = 0;
  for (Overlap& peer : owners_of(box(rank), shape, other)) {
    const Index points = volume(peer.box);
    Extents dense = strides(peer.box.extent);
    runs.push_back({peer.rank, {std::move(peer.box), rank, value, offset, std::move(dense)}});
    offset += points;
  }
  return runs;
}

Index DistributedArray::message_offset(const Box& box, int rank) const {
  // The runs before it are those that come earlier along one dimension, and are level with it along all slower ones.
  Box rest = this->box(rank);
  Index offset = 0;
  for (int dim = 0; dim < count(shape); ++dim) {
    rest.extent[dim] = box.lower[dim] - rest.lower[dim];
    offset += volume(rest);
    rest.extent[dim] = box.extent[dim];
  }
  return offset;
}

MapForm DistributedArray::form(const Distribution& kernel) const {
  const Distribution& cutter = is_packed() ? packed_for : distribution;
  MapForm result{element, cuts_between(shape, kernel, cutter), {}, effective_order(), row_multiple};

  std::vector<Bound> extents;
  for (int dim = 0; dim < count(shape); ++dim) extents.push_back(extent_bound(dim));
  if (is_packed()) {
    for (const Cut& cut : result.cuts) {
      const Bound block = block_bound(cut.length, cut.parts);
      Bound& extent = extents[cut.dim];
      extent = cut.spans ? block : Bound{std::min(extent.most, block.most), std::gcd(extent.divisor, block.divisor)};
    }
  }
  if (!result.order.empty()) {
    const int fastest = result.order.back();
    result.piece_divisor = std::gcd(block_bound(shape[fastest], kernel[fastest].parts).divisor,
                                    block_bound(shape[fastest], cutter[fastest].parts).divisor);
    if (fastest != order.back()) result.row_multiple = 1;
  }
  if (!is_dense()) {
    extents[order.back()] = block_bound(shape[order.back()], distribution[order.back()].parts,
                                        [&](Index extent) { return round_up(extent + row_slack, row_multiple); });
  }

  result.strides.resize(shape.size());
  Bound stride;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    result.strides[*dim] = stride;
    stride = stride * extents[*dim];
  }
  return result;
}

bool same_addresses(const DistributedArray& a, const DistributedArray& b, int real_dim) {
  if (a.distribution != b.distribution || a.is_packed() || b.is_packed()) return false;
  if (a.element.wire != b.element.wire || (real_dim < 0 && a.element != b.element)) return false;
  for (int rank : representative_ranks(a.shape, a.distribution, b.shape, b.distribution)) {
    const Extents extents = a.box(rank).extent;
    if (product(extents) == 0) continue;
    const Extents strides_a = a.strides(extents);
    const Extents strides_b = b.strides(b.box(rank).extent);
    for (int dim = 0; dim < count(extents); ++dim) {
      const bool same = dim == real_dim ? strides_a[dim] == 1 && strides_b[dim] == 1
                                        : extents[dim] == 1 ||
                                              strides_a[dim] * a.element.bytes() == strides_b[dim] * b.element.bytes();
      if (!same) return false;
    }
  }
  return true;
}

bool fits_in(const DistributedArray& a, const DistributedArray& b) {
  const std::vector<int> ranks = representative_ranks(a.shape, a.distribution, b.shape, b.distribution);
  return std::all_of(ranks.begin(), ranks.end(), [&](int rank) { return a.bytes(rank) <= b.bytes(rank); });
}

Order natural_order(int dims) {
  Order order(dims);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace wefft
