#include "planner/problem/validate.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

void validate_size(const Problem& problem) {
  const int axes = count(problem.shape);
  if (axes < kFewestAxes || axes > kMostAxes) {
    fail<BadRequest>("the shape has {} axes; the limit is {} to {} axes, plus a batch", axes, kFewestAxes, kMostAxes);
  }
  if (problem.batch < 1) fail<BadRequest>("the batch is {}; it must be at least 1", problem.batch);
  Index points = problem.batch;
  for (int axis = 0; axis < axes; ++axis) {
    const Index length = problem.shape[axis];
    if (length < 1) fail<BadRequest>("axis {} has length {}; every length must be at least 1", axis, length);
    if (length > kMostPoints / points) {
      fail<BadRequest>("the shape {} with a batch of {} is over the limit of 2^48 points", shape_text(problem.shape),
                       problem.batch);
    }
    points *= length;
  }
}

void validate_kinds(const Problem& problem) {
  const int given = count(problem.kind.list);
  if (given != 1 && given != count(problem.shape)) {
    fail<BadRequest>("{} kinds were given for {} axes; give one kind, or one for each axis", given,
                     problem.shape.size());
  }
  for (Kind kind : problem.kind.list) name_of(kind);
  if (std::ranges::count(axis_kinds(problem), r2c) > 1) {
    fail<BadRequest>("more than one axis is r2c; the data is complex after the first, so make the others c2c");
  }
}

void validate_elements(const Problem& problem) {
  name_of(problem.numbers);
  const std::vector<Kind> kinds = axis_kinds(problem);
  const auto axes_of = [&](Kind kind) { return std::ranges::count(kinds, kind); };
  if (problem.numbers == Numbers::complex && axes_of(r2c) > 0) {
    fail<BadRequest>("the numbers are complex, and an axis is r2c; make it c2c, or the numbers real");
  }
  if (problem.numbers == Numbers::real && axes_of(c2c) > 0 && axes_of(r2c) == 0) {
    fail<BadRequest>("the numbers are real, and c2c takes complex ones; make one axis r2c, or the numbers complex");
  }
  const int bytes = problem.element_bytes;
  if (bytes == 0) return;
  if (bytes != 2 && bytes != 4 && bytes != 8 && bytes != 16) {
    fail<BadRequest>("the elements have {} bytes; choose 2, 4, 8 or 16, and make larger ones an interleaved batch",
                     bytes);
  }
  if (axes_of(Kind::none) != count(kinds) || problem.wire != Wire::full || problem.numbers != Numbers::automatic) {
    fail<BadRequest>(
        "elements of {} bytes can only be moved; make the kind none, and leave the wire and the numbers as they are by "
        "default",
        bytes);
  }
}

void validate_format(const Problem& problem) {
  const std::string_view format = name_of(problem.input_format);
  if (problem.input_format == Format::full) return;
  const Element element = Dimensions(problem).input_element;
  if (element.is_complex || problem.precision != f32 || problem.element_bytes != 0)
    fail<BadRequest>("the input's format is {}, which is for real numbers with the precision f32", format);
  if (problem.in_place || problem.halo || !problem.pipeline.empty())
    fail<BadRequest>("the input's format is {}, which is for a plain transform out of place", format);
}

void validate_padding(const Problem& problem) {
  name_of(problem.pad_in);
  name_of(problem.nyquist);
  const int axes = count(problem.shape);
  const int factors = count(problem.pad.list);
  const Extents& given = problem.padded_shape;
  if (factors > 0 && !given.empty()) fail<BadRequest>("there are both padding factors and a padded shape; give one");
  if (factors > 1 && factors != axes) {
    fail<BadRequest>("{} padding factors were given for {} axes; give one, or one for each axis", factors, axes);
  }
  if (!given.empty() && count(given) != axes) {
    fail<BadRequest>("the padded shape {} has {} axes, and the shape {}", shape_text(given), given.size(), axes);
  }
  for (double factor : problem.pad.list) {
    if (!(factor >= 1)) fail<BadRequest>("a padding factor is {}; it must be at least 1", factor);
  }
  const std::vector<Kind> kinds = axis_kinds(problem);
  auto points = static_cast<double>(problem.batch);
  for (int axis = 0; axis < axes; ++axis) {
    const auto length = static_cast<double>(problem.shape[axis]);
    const double padded = padded_length(problem, axis);
    if (padded < length)
      fail<BadRequest>("axis {} is padded to {} points, which is less than its {}", axis, padded, length);
    if (padded > length && kinds[axis] == Kind::none) {
      fail<BadRequest>("axis {} is padded and not transformed; give it a kind, or leave its length as it is", axis);
    }
    if (kinds[axis] == Kind::halfcomplex && problem.nyquist == Nyquist::keep)
      fail<BadRequest>("axis {} is half-complex, and has no room to keep its Nyquist mode; zero or split it", axis);
    if (kinds[axis] == Kind::dct1 && padded < 2) fail<BadRequest>("axis {} has one point, and dct1 needs two", axis);
    points *= padded;
  }
  if (points > kMostPoints) {
    fail<BadRequest>("the shape {} with its padding and a batch of {} is over the limit of 2^48 points",
                     shape_text(problem.shape), problem.batch);
  }
}

void validate_output(const Problem& problem, int ranks) {
  name_of(problem.output_distribution);
  if (!problem.output.blocks.empty() &&
      (problem.whole_axis || problem.output_distribution == OutputDistribution::input)) {
    fail<BadRequest>("the output has both boxes and a named distribution or whole axis; ask for one");
  }
  if (!problem.whole_axis) return;
  if (*problem.whole_axis < 0 || *problem.whole_axis >= count(problem.shape)) {
    fail<BadRequest>("the whole axis is {}; it must be from 0 to {}", *problem.whole_axis, problem.shape.size() - 1);
  }
  if (problem.output_distribution == OutputDistribution::input) {
    fail<BadRequest>("the output cannot have both the input's distribution and a named whole axis; ask for one");
  }
  if (problem.shape.size() == 1 && ranks > 1) {
    fail<BadRequest>("the only axis cannot be whole on each of {} ranks; give the output's boxes to put it on one",
                     ranks);
  }
}

// The two problems differ at most in their batch.
void validate_arrays(const Problem& of_input, const Problem& of_output, int ranks) {
  validate_storage(of_input.input, Dimensions(of_input).real_space, ranks, "input");
  if (of_input.halo) validate_halo(of_input);
  if (of_output.sphere) return validate_sphere(of_output, ranks);
  validate_storage(of_output.output, Dimensions(of_output).spectrum, ranks, "output");
}

}  // namespace

void validate_rank_count(std::int64_t ranks) {
  if (ranks < 1 || ranks > kMostRanks) fail<BadRequest>("{} ranks were asked for; the limit is 1 to 2^20 ranks", ranks);
}

void validate_rank(int rank, int ranks) {
  if (rank < 0 || rank >= ranks) fail<BadRequest>("there is no rank {}; the ranks are 0 to {}", rank, ranks - 1);
}

void validate_grid(const std::vector<int>& grid, int axes, int ranks) {
  Index places = 1;
  for (int side = 0; side < count(grid); ++side) {
    if (grid[side] < 1) fail<BadRequest>("the grid {} has a side below 1", shape_text(grid));
    if (side >= axes) {
      fail<BadRequest>("the grid {} is too deep for {} axes; give at most {} sides", shape_text(grid), axes, axes);
    }
    places = std::min<Index>(places * grid[side], Index{kMostRanks} + 1);
  }
  if (grid.empty() || places != ranks) {
    fail<BadRequest>("the grid {} does not match the {} ranks; its sides must multiply to {}",
                     grid.empty() ? "(empty)" : shape_text(grid), ranks, ranks);
  }
}

void validate(const Problem& problem, int ranks) {
  validate_rank_count(ranks);
  validate_size(problem);
  validate_kinds(problem);
  validate_elements(problem);
  validate_padding(problem);
  validate_format(problem);
  validate_output(problem, ranks);
  if (!problem.pipeline.empty()) validate_size(with_most_arrays(problem, {}));
  name_of(problem.precision);
  name_of(problem.norm);
  name_of(problem.wire);
  if (problem.decomposition.scheme == Scheme::grid) {
    validate_grid(problem.decomposition.grid, count(problem.shape), ranks);
  } else if (problem.decomposition.scheme == pencil && count(problem.shape) < 3) {
    fail<BadRequest>("pencils need 3 axes or more, and the shape is {}; use slabs", shape_text(problem.shape));
  }
  if (problem.pipeline.empty()) return validate_arrays(problem, problem, ranks);
  validate_arrays(with_most_arrays(problem, Space::real), with_most_arrays(problem, Space::spectral), ranks);
  validate_halo_stages(problem);
}

std::vector<Direction> directions_of(const Problem& problem) {
  if (!problem.pipeline.empty() || (problem.halo && problem.element_bytes != 0)) return {Direction::forward};
  return {Direction::forward, Direction::backward};
}

void require_direction(const Problem& problem, Direction direction) {
  if (direction == Direction::forward || count(directions_of(problem)) > 1) return;
  if (!is_halo(problem))
    fail<BadRequest>("a pipeline cannot run backward; make another, with its stages in that order");
  fail<BadRequest>("a halo adds going backward, and elements of {} bytes are not numbers; give a precision instead",
                   problem.element_bytes);
}

}  // namespace wefft
