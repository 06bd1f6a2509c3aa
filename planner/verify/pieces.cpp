#include "planner/verify/pieces.hpp"

#include <algorithm>

namespace wefft {
namespace {

bool are_one_array(std::span<const Piece* const> pieces) {
  Box hull = pieces[0]->box;
  for (const Piece* piece : pieces) {
    if (!agree(*piece, *pieces[0], piece->box)) return false;
    for (int dim = 0; dim < count(hull.lower); ++dim) {
      const Index end = std::max(hull.lower[dim] + hull.extent[dim], piece->box.lower[dim] + piece->box.extent[dim]);
      hull.lower[dim] = std::min(hull.lower[dim], piece->box.lower[dim]);
      hull.extent[dim] = end - hull.lower[dim];
    }
  }
  const Extents& strides = pieces[0]->strides;
  if (is_one_to_one(hull.extent, strides)) return true;
  // The next member of the batch may begin in a corner of the hull that no piece has.
  Index end = 0;
  for (const Piece* piece : pieces) {
    Box last = piece->box;
    for (int dim = 1; dim < count(last.lower); ++dim) last.lower[dim] += last.extent[dim] - 1;
    last.lower.front() = hull.lower.front();
    end = std::max(end, pieces[0]->offset_of(last.lower) + 1);
  }
  hull.extent.front() = 1;
  return end - pieces[0]->offset_of(hull.lower) <= strides.front() && is_one_to_one(hull.extent, strides);
}

}  // namespace

std::vector<const Box*> boxes_of(const Pieces& pieces) {
  std::vector<const Box*> boxes;
  boxes.reserve(pieces.size());
  for (const Piece* piece : pieces) boxes.push_back(&piece->box);
  return boxes;
}

bool inside(const Box& inner, const Box& outer) { return intersect(inner, outer) == inner; }

bool are_disjoint(const Pieces& pieces) {
  const std::vector<const Box*> boxes = boxes_of(pieces);
  bool disjoint = true;
  for_each_overlap(boxes, boxes, [&](int i, int j) { disjoint = disjoint && i == j; });
  return disjoint;
}

bool tile(const Pieces& pieces, const Box& box) {
  Index points = 0;
  for (const Piece* piece : pieces) {
    if (!inside(piece->box, box)) return false;
    points += volume(piece->box);
  }
  return points == volume(box) && are_disjoint(pieces);
}

bool agree(const Piece& a, const Piece& b, const Box& box) {
  for (int dim = 0; dim < count(box.extent); ++dim) {
    if (box.extent[dim] > 1 && a.strides[dim] != b.strides[dim]) return false;
  }
  return a.offset_of(box.lower) == b.offset_of(box.lower);
}

bool have_own_elements(Pieces pieces) {
  std::ranges::sort(pieces, [](const Piece* a, const Piece* b) { return a->offset < b->offset; });
  for (auto first = pieces.begin(); first != pieces.end();) {
    auto last = first;
    for (Index end = (*first)->offset + 1; last != pieces.end() && (*last)->offset < end; ++last) {
      end = std::max(end, (*last)->offset + (*last)->span());
    }
    if (last - first > 1 && !are_one_array({first, last})) return false;
    first = last;
  }
  return true;
}

}  // namespace wefft
