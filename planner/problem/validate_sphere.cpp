// The rules for a problem with a sphere.
#include <algorithm>
#include <cmath>

#include "planner/base/fail.hpp"
#include "planner/problem/sphere_columns.hpp"
#include "planner/problem/storage.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

void validate_lattice(const Sphere& sphere, bool is_half) {
  if (!(sphere.cutoff > 0) || !std::isfinite(sphere.cutoff)) {
    fail<BadRequest>("the sphere's cutoff is {}; give a positive one with a lattice, or lists of wave vectors",
                     sphere.cutoff);
  }
  if (!std::isnormal(cell_volume(sphere))) {
    fail<BadRequest>("the lattice's cell has the volume {}; give three finite vectors that are not in one plane",
                     cell_volume(sphere));
  }
  for (double part : sphere.k_point) {
    if (!std::isfinite(part)) fail<BadRequest>("the k-point has the coordinate {}; it must be finite", part);
    if (is_half && part != 0) {
      fail<BadRequest>("the k-point is ({}, {}, {}), and an axis is r2c; only at k = 0 is a field real, so use c2c",
                       sphere.k_point[0], sphere.k_point[1], sphere.k_point[2]);
    }
  }
}

}  // namespace

void validate_sphere(const Problem& problem, int ranks) {
  const Sphere& sphere = *problem.sphere;
  const Dimensions dimensions(problem);
  const auto is_fourier = [](Kind kind) { return kind == c2c || kind == r2c; };
  if (problem.shape.size() != 3 || !std::all_of(dimensions.kinds.begin() + 1, dimensions.kinds.end(), is_fourier)) {
    fail<BadRequest>("a sphere needs three axes that are c2c, or one r2c and two c2c");
  }
  if (product(dimensions.lengths) != problem.batch * product(problem.shape) || problem.in_place) {
    fail<BadRequest>("a sphere cannot be padded or in place; the shape is its grid, and it needs an array of its own");
  }
  const std::vector<Block>& blocks = problem.output.blocks;
  const bool has_boxes = std::ranges::any_of(blocks, [](const Block& block) { return block.box != Box{}; });
  if (has_boxes || !ghosts_of(problem.output, 3).empty() || problem.whole_axis ||
      problem.output_distribution != OutputDistribution::transposed) {
    fail<BadRequest>(
        "a sphere's output is a list on each rank; it takes strides, but no boxes, ghosts or distribution");
  }
  for (std::size_t given : {blocks.size(), sphere.wave_vectors.size()}) {
    if (given == 0 || given == static_cast<std::size_t>(ranks)) continue;
    fail<BadRequest>("the sphere has {} lists or blocks, and there are {} ranks; give one for each", given, ranks);
  }
  if (sphere.wave_vectors.empty()) return validate_lattice(sphere, dimensions.real_dim.has_value());
  if (sphere.cutoff != 0) fail<BadRequest>("the sphere has both lists of wave vectors and a cutoff; give one");
}

}  // namespace wefft
