#include "planner/ir/library_layout.hpp"

#include <algorithm>

namespace wefft {
namespace {

// Past this many calls, a copy that makes one call enough is faster.
constexpr Index kMostCalls = 16;

bool follows(const Order& order, int first, int second) {
  return std::ranges::adjacent_find(order, [&](int a, int b) { return a == first && b == second; }) != order.end();
}

}  // namespace

std::optional<LibraryBatching> library_batching(const DistributedArray& input, const std::vector<Transform>& transforms,
                                                const DistributedArray& output) {
  if (input.distribution != output.distribution || input.is_packed() || output.is_packed()) return {};
  if (input.element.wire != Wire::full || output.element.wire != Wire::full) return {};
  const Transform& last = transforms.back();
  const bool forward = last.direction == Direction::forward;
  if (input.element.is_complex != (!last.is_real || !forward)) return {};
  if (output.element.is_complex != (!last.is_real || forward)) return {};

  const Order from = input.effective_order();
  const Order to = output.effective_order();
  if (from.back() != to.back() || (last.is_real && from.back() != last.dim)) return {};
  for (const DistributedArray* array : {&input, &output}) {
    if (array->has_gaps() || (!array->is_dense() && array->order.back() != last.dim)) return {};
  }
  const auto adjacent = [&](int first, int second) {
    return follows(from, first, second) && follows(to, first, second);
  };

  Order others = from;
  for (int index = 0; index < count(transforms); ++index) {
    const int dim = transforms[index].dim;
    if (index > 0 && !adjacent(transforms[index - 1].dim, dim)) return {};
    std::erase(others, dim);
  }
  std::vector<std::vector<int>> runs;
  for (int dim : others) {
    if (runs.empty() || !adjacent(runs.back().back(), dim)) runs.emplace_back();
    runs.back().push_back(dim);
  }
  if (runs.size() > 2) return {};
  if (runs.size() < 2) return LibraryBatching{runs.empty() ? std::vector<int>{} : runs[0], {}};

  const auto most_points = [&](const std::vector<int>& dims) {
    Index points = 1;
    for (int dim : dims) points *= input.extent_bound(dim).most;
    return points;
  };
  // The fastest dimension must stay within a call, or its accesses would not coalesce.
  if (runs[1].back() != from.back() && most_points(runs[1]) < most_points(runs[0])) std::swap(runs[0], runs[1]);
  // Each call's real data must be aligned as complex data is.
  if (most_points(runs[0]) > kMostCalls || (last.is_real && last.length % 2 != 0)) return {};
  return LibraryBatching{runs[1], runs[0]};
}

}  // namespace wefft
