// Finds the boxes of two lists that overlap. A rank's verifier does that for every piece of thousands of peers.
#include <limits>
#include <numeric>

#include "planner/base/geometry.hpp"

namespace wefft {
namespace {

// A list of boxes is halved again and again. Each part keeps its hull, so that a search skips those that it misses.
class BoxTree {
 public:
  explicit BoxTree(std::span<const Box* const> boxes) : dims_(count(boxes.front()->lower)), size_(count(boxes)) {
    for (const Box* box : boxes) {
      entries_.push_back({0, count(entries_)});
      for (int dim = 0; dim < dims_; ++dim) ranges_.push_back({box->lower[dim], box->lower[dim] + box->extent[dim]});
    }
    ranges_.resize(2 * ranges_.size());
    build(0, size_);
  }

  void find_overlaps(const Box& box, std::vector<int>& found) const { search(box, 0, size_, found); }

 private:
  struct Range {
    Index lower = std::numeric_limits<Index>::max();
    Index upper = std::numeric_limits<Index>::min();

    void cover(const Range& other) { *this = {std::min(lower, other.lower), std::max(upper, other.upper)}; }
  };
  struct Entry {
    Index key;
    int box;
  };

  // The rows of the boxes come first. The hull of a larger part is in the row of the place where that is halved.
  int row_of(int begin, int end) const {
    return end - begin == 1 ? entries_[begin].box : size_ + std::midpoint(begin, end);
  }
  const Range& range(int row, int dim) const { return ranges_[row * dims_ + dim]; }

  // A sample shows along which dimension the boxes are thinnest for their span.
  int dim_to_cut(int begin, int end) const {
    constexpr int kSamples = 16;
    int best = 0;
    double most_layers = 0;
    for (int dim = 0; dim < dims_; ++dim) {
      Range hull;
      double extents = 0;
      for (int place = begin; place < end; place += (end - begin) / kSamples | 1) {
        const Range& own = range(entries_[place].box, dim);
        hull.cover(own);
        extents += static_cast<double>(own.upper - own.lower);
      }
      const double layers = static_cast<double>(hull.upper - hull.lower) / std::max(extents, 1.0);
      if (layers > most_layers) best = dim;
      most_layers = std::max(most_layers, layers);
    }
    return best;
  }

  void build(int begin, int end) {
    if (end - begin == 1) return;
    const int middle = std::midpoint(begin, end);
    if (end - begin > 4) {
      const int dim = dim_to_cut(begin, end);
      const auto first = entries_.begin();
      std::for_each(first + begin, first + end, [&](Entry& entry) { entry.key = range(entry.box, dim).lower; });
      std::nth_element(first + begin, first + middle, first + end, [](Entry a, Entry b) { return a.key < b.key; });
    }
    for (const auto& [from, to] : {std::pair(begin, middle), {middle, end}}) {
      build(from, to);
      for (int dim = 0; dim < dims_; ++dim)
        ranges_[row_of(begin, end) * dims_ + dim].cover(range(row_of(from, to), dim));
    }
  }

  void search(const Box& box, int begin, int end, std::vector<int>& found) const {
    const Range* own = &range(row_of(begin, end), 0);
    for (int dim = dims_ - 1; dim >= 0; --dim) {
      if (std::max(own[dim].lower, box.lower[dim]) >= std::min(own[dim].upper, box.lower[dim] + box.extent[dim]))
        return;
    }
    if (end - begin == 1) return found.push_back(entries_[begin].box);
    search(box, begin, std::midpoint(begin, end), found);
    search(box, std::midpoint(begin, end), end, found);
  }

  int dims_;
  int size_;
  std::vector<Range> ranges_;
  std::vector<Entry> entries_;
};

}  // namespace

void for_each_overlap(std::span<const Box* const> a, std::span<const Box* const> b,
                      const std::function<void(int, int)>& visit) {
  if (a.empty() || b.empty()) return;
  const BoxTree tree(b);
  std::vector<int> found;
  for (int i = 0; i < count(a); ++i) {
    found.clear();
    tree.find_overlaps(*a[i], found);
    std::ranges::sort(found);
    for (int j : found) visit(i, j);
  }
}

}  // namespace wefft
