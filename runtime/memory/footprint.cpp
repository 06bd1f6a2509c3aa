#include "runtime/memory/footprint.hpp"

#include <algorithm>
#include <numeric>

namespace wefft {
namespace {

// The set of distances that can be reached by taking some steps of each stride.
class Distances {
 public:
  explicit Distances(std::vector<Footprint::Steps> steps) {
    std::ranges::sort(steps, {}, &Footprint::Steps::stride);
    for (const auto [stride, count] : steps) {
      Level& last = levels_.back();
      const Index most = last.most + stride * count;
      // Steps that the shorter ones bridge only continue those. So arrays with equal strides need no search.
      if (stride % last.stride == 0 && stride / last.stride <= last.count + 1) {
        last = {last.stride, last.count + stride / last.stride * count, most, last.divisor};
      } else {
        levels_.push_back({stride, count, most, std::gcd(last.divisor, stride)});
      }
    }
  }

  bool has(Index distance) const { return has(distance, count(levels_) - 1); }

 private:
  struct Level {
    Index stride;
    Index count;
    // The longest distance with this level and those before it.
    Index most;
    // It divides their strides, apart from the first level's single bytes.
    Index divisor;
  };

  bool has(Index distance, int top) const {
    const Level& level = levels_[top];
    if (distance < 0 || distance > level.most) return false;
    if (top == 0) return true;
    if (distance % level.divisor > levels_.front().most) return false;
    for (Index taken = std::min(level.count, distance / level.stride);
         taken >= 0 && distance - taken * level.stride <= levels_[top - 1].most; --taken) {
      if (has(distance - taken * level.stride, top - 1)) return true;
    }
    return false;
  }

  std::vector<Level> levels_{{1, 0, 0, 0}};
};

}  // namespace

Footprint::Footprint(Index bytes) { add({{{0}, {bytes}}, 0, 0, 0, {1}}, 1); }

void Footprint::add(const Piece& points, Index element_bytes) {
  if (volume(points.box) == 0) return;
  const Index first = points.offset * element_bytes;
  Lattice lattice{first, first + points.span() * element_bytes - 1, {{1, element_bytes - 1}}};
  for (int dim = 0; dim < count(points.strides); ++dim) {
    if (points.box.extent[dim] > 1)
      lattice.steps.push_back({points.strides[dim] * element_bytes, points.box.extent[dim] - 1});
  }
  first_ = empty() ? first : std::min(first_, first);
  end_ = std::max(end_, lattice.last + 1);
  parts_.push_back(std::move(lattice));
}

bool Footprint::overlaps(const Footprint& other, Index distance) const {
  for (const Lattice& own : parts_) {
    for (const Lattice& theirs : other.parts_) {
      // A shared byte is some steps after this one's first, and some of the other's steps before the other's last.
      std::vector<Steps> steps = own.steps;
      steps.insert(steps.end(), theirs.steps.begin(), theirs.steps.end());
      if (Distances(std::move(steps)).has(distance + theirs.last - own.first)) return true;
    }
  }
  return false;
}

}  // namespace wefft
