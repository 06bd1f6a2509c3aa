#include "planner/problem/halo_problem.hpp"

#include "planner/problem/names.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

// Each periodic image is a box of its own in the plan.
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

}  // namespace

void validate_halo(const Problem& problem) {
  refuse_transforms(problem);
  require_for_each_axis(problem.halo->periodic.size(), problem.shape.size(), "periodicities");
  if (!problem.halo->widths.empty()) require_for_each_axis(problem.halo->widths.size(), problem.shape.size(), "widths");
  validate_widths(problem);
}

Extents halo_widths(const Problem& problem) {
  const std::vector<Index>& given = problem.halo->widths.empty() ? problem.input.ghosts : problem.halo->widths;
  Extents widths(problem.shape.size() + 1);
  for (int axis = 0; axis < count(problem.shape) && !given.empty(); ++axis) {
    widths[axis + 1] = given[given.size() == 1 ? 0 : axis];
  }
  return widths;
}

Extents halo_periods(const Problem& problem) {
  const std::vector<bool>& periodic = problem.halo->periodic;
  Extents periods{0};
  for (int axis = 0; axis < count(problem.shape); ++axis) {
    periods.push_back(periodic[periodic.size() == 1 ? 0 : axis] ? problem.shape[axis] : 0);
  }
  return periods;
}

}  // namespace wefft
