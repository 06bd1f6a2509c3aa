#include "tests/support/random_layouts.hpp"

#include <algorithm>

#include "tests/support/field.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/random_sphere.hpp"
#include "tests/support/random_storage.hpp"

namespace wefft::test {
namespace {

void move_real_axis(Random& random, Problem& problem) {
  std::vector<Kind> kinds = kinds_of(problem);
  random.shuffle(kinds);
  problem.kind = kinds;
}

void draw_any_kinds(Random& random, Problem& problem) {
  const auto real_kind = [&] {
    return static_cast<Kind>(random.between(static_cast<int>(Kind::dct1), static_cast<int>(Kind::halfcomplex)));
  };
  const bool all_real = random.one_in(3);
  std::vector<Kind> kinds(problem.shape.size());
  for (Kind& kind : kinds) kind = random.one_in(6) ? Kind::none : all_real || random.one_in(3) ? real_kind() : c2c;
  if (random.one_in(3)) kinds[random.between(0, count(kinds) - 1)] = r2c;
  if (std::ranges::count(kinds, Kind::none) == count(kinds)) kinds.back() = real_kind();
  for (int axis = 0; axis < count(kinds); ++axis) {
    if (kinds[axis] == Kind::dct1) problem.shape[axis] = std::max<Index>(problem.shape[axis], 2);
  }
  problem.kind = kinds;
  if (std::ranges::count(kinds, r2c) == 0 && random.one_in(4)) problem.numbers = Numbers::complex;
}

void draw_padding(Random& random, Problem& problem) {
  const std::vector<Kind> kinds = kinds_of(problem);
  problem.pad_in = random.pick({PadIn::spectrum, PadIn::spectrum, PadIn::real_space});
  if (problem.pad_in == PadIn::spectrum) problem.nyquist = random.pick({Nyquist::zero, Nyquist::split});
  const int form = random.between(count(kinds) > 4 ? 1 : 0, 2);
  if (form == 0) problem.pad = random.pick({1.5, 1.5, 2.0});
  for (int axis = 0; axis < count(kinds); ++axis) {
    const bool grows = kinds[axis] != Kind::none && !random.one_in(3);
    if (form == 1) problem.pad.list.push_back(grows ? random.pick({1.25, 1.5, 2.0}) : 1);
    if (form == 2) problem.padded_shape.push_back(problem.shape[axis] + (grows ? random.between(1, 5) : 0));
  }
}

void make_reshape(Random& random, Problem& problem) {
  problem.kind = Kind::none;
  problem.element_bytes = random.pick({0, 0, 2, 4, 8, 16});
  if (problem.element_bytes == 0) problem.numbers = random.pick({Numbers::automatic, Numbers::real});
}

void draw_input_storage(Random& random, Problem& problem, int ranks) {
  problem.input = random_storage(random, source_shape(problem, Direction::forward), problem.batch, ranks);
  if (!problem.input.blocks.empty()) {
    problem.decomposition = {};
  } else if (random.one_in(3)) {
    problem.decomposition = random_grid(random, count(problem.shape), ranks);
  }
}

void draw_storage(Random& random, Problem& problem, int ranks) {
  draw_input_storage(random, problem, ranks);
  const Extents spectrum = source_shape(problem, Direction::backward);
  problem.output = random_storage(random, spectrum, problem.batch, ranks);
  const bool input_boxes_fit = problem.input.blocks.empty() || spectrum == source_shape(problem, Direction::forward);
  if (!problem.output.blocks.empty() || !input_boxes_fit) problem.output_distribution = OutputDistribution::transposed;
  if (!problem.output.blocks.empty()) problem.whole_axis.reset();
}

void draw_list_storage(Random& random, Problem& problem) {
  problem.output.interleaved = random.one_in(4);
  if (problem.output.interleaved || random.one_in(2)) return;
  for (const std::vector<WaveVector>& list : problem.sphere->wave_vectors) {
    const Index stride = random.pick({1, 1, 2});
    Block& block = problem.output.blocks.emplace_back();
    block.batch_stride = stride * count(list) + random.between(0, 7);
    if (stride > 1) block.strides = {stride};
  }
}

Problem random_sphere_problem(Random& random, int ranks, Index most_points) {
  Problem problem{.shape = Extents(3)};
  for (Index& length : problem.shape) {
    length = random.one_in(2) ? random.between(3, 18) : random.pick({12, 16, 20, 24, 25, 32, 33, 36, 48});
  }
  while (product(problem.shape) > std::max<Index>(most_points, 125)) {
    Index& longest = *std::ranges::max_element(problem.shape);
    longest = ceil_div(longest, 2);
  }
  problem.kind = random.pick({c2c, c2c, r2c});
  problem.sphere = random_sphere(random, problem.shape, problem.kind.list.front() == r2c, ranks);
  if (random.one_in(2)) move_real_axis(random, problem);
  problem.precision = random.pick({f32, f64});
  problem.batch = random.pick({1, 2, 3, 5});
  problem.norm = random.pick({Norm::backward, Norm::ortho, Norm::forward, Norm::none});
  problem.decomposition = random_decomposition(random, 3, ranks);
  problem.overwrite_source = random.one_in(4);
  return problem;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Family family) {
  constexpr const char* kWords[] = {"Storage", "Reshape", "Kinds", "Sphere", "Mixed"};
  return out << kWords[static_cast<int>(family)];
}

Problem random_problem(Random& random, Family family, int ranks, Index most_points) {
  if (family == Family::sphere || (family == Family::mixed && random.one_in(4))) {
    Problem problem = random_sphere_problem(random, ranks, most_points);
    if (family == Family::mixed || random.one_in(3)) draw_input_storage(random, problem, ranks);
    draw_list_storage(random, problem);
    return problem;
  }
  const bool has_any_kinds = family == Family::kinds || family == Family::mixed;
  const bool is_padded = has_any_kinds && random.one_in(2);
  Problem problem = random_problem(random, ranks, is_padded ? most_points / 4 : most_points);
  if (family == Family::reshape) {
    make_reshape(random, problem);
  } else if (has_any_kinds && !(is_padded && random.one_in(2))) {
    draw_any_kinds(random, problem);
  } else {
    move_real_axis(random, problem);
  }
  if (is_padded) draw_padding(random, problem);
  if (family != Family::kinds) draw_storage(random, problem, ranks);
  return problem;
}

Problem own_part(Problem problem, int rank) {
  const auto keep_own = [&](auto& per_rank) {
    if (!per_rank.empty()) per_rank = std::vector(1, per_rank[rank]);
  };
  keep_own(problem.input.blocks);
  keep_own(problem.output.blocks);
  if (problem.sphere) keep_own(problem.sphere->wave_vectors);
  return problem;
}

}  // namespace wefft::test
