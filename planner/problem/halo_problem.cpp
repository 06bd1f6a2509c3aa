#include "planner/problem/halo_problem.hpp"

#include <algorithm>

#include "planner/ir/neighbourhood.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

// Each is a box of its own in the plan.
constexpr double kMostImages = 1 << 14;

void refuse_transforms(const Problem& problem) {
  const std::vector<Kind>& kinds = problem.kind.list;
  const bool is_default = kinds.size() == 1 && kinds.front() == c2c;
  for (Kind kind : kinds) {
    if (is_default || kind == Kind::none) continue;
    fail<BadRequest>(
        "the kind is {}, and a halo transforms nothing; leave it out, and set the numbers if they are real",
        name_of(kind));
  }
  if (!problem.pad.list.empty() || !problem.padded_shape.empty() || problem.sphere) {
    fail<BadRequest>("a halo has no padding and no sphere; make a plan for each");
  }
  const Storage& output = problem.output;
  if (!output.blocks.empty() || !output.ghosts.empty() || output.interleaved || !output.order.axes.empty() ||
      output.order.named != c_order || problem.whole_axis) {
    fail<BadRequest>("a halo works in place, in the input's storage; leave the output and the whole axis out");
  }
}

void require_for_each_axis(std::size_t given, std::size_t axes, std::string_view what) {
  if (given == 1 || given == axes) return;
  fail<BadRequest>("the halo has {} {} for {} axes; give one, or one for each axis", given, what, axes);
}

void validate_widths(const Problem& problem) {
  const Extents widths = halo_widths(problem);
  const Extents periods = halo_periods(problem);
  Extents ghosts = ghosts_of(problem.input, count(problem.shape));
  if (ghosts.empty()) fail<BadRequest>("the halo's array has no ghosts; give their layers in the input's storage");
  double images = 1;
  for (int dim = 1; dim < count(widths); ++dim) {
    if (widths[dim] < 0 || widths[dim] > ghosts[dim]) {
      fail<BadRequest>("the halo's width along axis {} is {}; it must be from 0 to the input's {} ghost layer(s)",
                       dim - 1, widths[dim], ghosts[dim]);
    }
    const auto more = static_cast<double>(periods[dim] == 0 ? 0 : 2 * ceil_div(widths[dim], periods[dim]));
    images += problem.halo->corners ? images * more : more;
  }
  if (widths == Extents(widths.size())) fail<BadRequest>("all of the halo's widths are 0; give one a layer or more");
  if (images > kMostImages) {
    fail<BadRequest>("the halo reaches {} periodic images of the shape {}; the limit is {}, so make it narrower",
                     images, shape_text(problem.shape), kMostImages);
  }
}

// In the time that a rank takes to sweep one point.
double halo_grid_cost(const Problem& problem, const std::vector<int>& grid) {
  constexpr double kPerPointSent = 4;
  const Neighbourhood halo(problem, grid);
  return static_cast<double>(volume(halo.array.box(0))) + kPerPointSent * static_cast<double>(halo.bounds().held);
}

}  // namespace

void validate_halo(const Problem& problem) {
  refuse_transforms(problem);
  require_for_each_axis(problem.halo->periodic.size(), problem.shape.size(), "periodicities");
  if (!problem.halo->widths.empty()) require_for_each_axis(problem.halo->widths.size(), problem.shape.size(), "widths");
  validate_widths(problem);
}

std::vector<int> choose_halo_grid(const Problem& problem, int ranks) {
  if (!problem.input.blocks.empty()) return {ranks};
  std::vector<int> primes;
  for (int factor = 2; ranks > 1; ++factor) {
    for (; ranks % factor == 0; ranks /= factor) primes.push_back(factor);
  }
  // The largest factor first, each to the side where it costs least.
  std::vector<int> grid(problem.shape.size(), 1);
  for (auto prime = primes.rbegin(); prime != primes.rend(); ++prime) {
    std::vector<double> costs;
    for (int& side : grid) {
      side *= *prime;
      costs.push_back(halo_grid_cost(problem, grid));
      side /= *prime;
    }
    grid[std::min_element(costs.begin(), costs.end()) - costs.begin()] *= *prime;
  }
  while (grid.size() > 1 && grid.back() == 1) grid.pop_back();
  return grid;
}

}  // namespace wefft
