#include "planner/problem/halo_problem.hpp"

#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

// Each periodic image is a box of its own in the plan.
constexpr double kMostImages = 1 << 14;

// The list has one entry for each axis, or one for all.
template <class Entry>
Entry of_dim(const std::vector<Entry>& list, int dim) {
  return list[list.size() == 1 ? 0 : dim - 1];
}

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
  if (!output.blocks.empty() || !output.ghosts.empty() || !output.upper_ghosts.empty() || output.interleaved ||
      !output.order.axes.empty() || output.order.named != c_order || problem.whole_axis) {
    fail<BadRequest>("a halo works in place, in the input's storage; leave the output and the whole axis out");
  }
}

void require_for_each_axis(std::size_t given, std::size_t axes, std::string_view what) {
  if (given == 1 || given == axes) return;
  fail<BadRequest>("the halo has {} {} for {} axes; give one, or one for each axis", given, what, axes);
}

// The shape is by dimension.
void validate_widths(const Halo& halo, const Storage& storage, const Extents& shape, std::string_view side) {
  const std::size_t axes = shape.size() - 1;
  require_for_each_axis(halo.periodic.size(), axes, "periodicities");
  if (!halo.widths.empty()) require_for_each_axis(halo.widths.size(), axes, "widths");
  const GhostLayers ghosts = ghosts_of(storage, static_cast<int>(axes));
  if (ghosts.empty()) fail<BadRequest>("the halo's array has no ghosts; give their layers in the {}'s storage", side);
  for (int dim = 1; dim < count(shape) && !halo.widths.empty(); ++dim) {
    const Index width = of_dim(halo.widths, dim);
    const Index layers = std::max(ghosts.lower[dim], ghosts.upper[dim]);
    if (width >= 0 && width <= layers) continue;
    fail<BadRequest>("the halo's width along axis {} is {}; it must be from 0 to the {}'s {} ghost layer(s)", dim - 1,
                     width, side, layers);
  }
  const GhostLayers widths = halo_widths(halo, ghosts);
  const Extents periods = halo_periods(halo, shape);
  double images = 1;
  Index all_layers = 0;
  for (int dim = 1; dim < count(shape); ++dim) {
    all_layers += widths.both(dim);
    if (periods[dim] == 0) continue;
    const auto more =
        static_cast<double>(ceil_div(widths.lower[dim], periods[dim]) + ceil_div(widths.upper[dim], periods[dim]));
    images += halo.corners ? images * more : more;
  }
  if (all_layers == 0) fail<BadRequest>("all of the halo's widths are 0; give one a layer or more");
  if (images > kMostImages) {
    fail<BadRequest>("the halo reaches {} periodic images of the shape {}; the limit is {}, so make it narrower",
                     images, shape_text(Extents(shape.begin() + 1, shape.end())), kMostImages);
  }
}

}  // namespace

void validate_halo(const Problem& problem) {
  refuse_transforms(problem);
  validate_widths(problem.halo.value(), problem.input, Dimensions(problem).real_space, "input");
}

void validate_halo_stages(const Problem& problem) {
  const Halo halo = problem.halo.value_or(Halo{});
  const Dimensions dimensions(problem);
  for (const auto& [stage, reader] :
       {std::pair(Ghosts::add, Direction::forward), {Ghosts::fill, Direction::backward}}) {
    if (!has_stage(problem, stage)) continue;
    if (space_read_by(problem, reader) == Space::real) {
      validate_widths(halo, problem.input, dimensions.real_space, "input");
    } else {
      validate_widths(halo, problem.output, dimensions.spectrum, "output");
    }
  }
}

GhostLayers halo_widths(const Halo& halo, GhostLayers ghosts) {
  for (int dim = 1; dim < count(ghosts.lower) && !halo.widths.empty(); ++dim) {
    for (Extents* side : {&ghosts.lower, &ghosts.upper})
      (*side)[dim] = std::min((*side)[dim], of_dim(halo.widths, dim));
  }
  return ghosts;
}

Extents halo_periods(const Halo& halo, Extents shape) {
  for (int dim = 0; dim < count(shape); ++dim) {
    if (dim == 0 || !of_dim(halo.periodic, dim)) shape[dim] = 0;
  }
  return shape;
}

}  // namespace wefft
