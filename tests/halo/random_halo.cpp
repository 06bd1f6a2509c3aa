#include "tests/halo/random_halo.hpp"

#include <numeric>
#include <utility>

#include "planner/base/geometry.hpp"
#include "planner/problem/storage.hpp"

namespace wefft::test {
namespace {

template <class Item>
void shuffle(Random& random, std::vector<Item>& items) {
  for (int last = count(items) - 1; last > 0; --last) std::swap(items[last], items[random.between(0, last)]);
}

std::vector<int> shuffled_numbers(Random& random, int size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  shuffle(random, numbers);
  return numbers;
}

// Cuts a box in two, again and again. A cut at an end leaves a rank empty.
std::vector<Block> cut_at_random(Random& random, const Extents& shape, int ranks) {
  std::vector<Block> blocks{{.box = {Extents(shape.size()), shape}}};
  while (count(blocks) < ranks) {
    Box& box = blocks[random.between(0, count(blocks) - 1)].box;
    const int axis = random.between(0, count(shape) - 1);
    Box rest = box;
    box.extent[axis] = random.between(0, static_cast<int>(box.extent[axis]));
    rest.lower[axis] += box.extent[axis];
    rest.extent[axis] -= box.extent[axis];
    blocks.push_back({.box = rest});
  }
  shuffle(random, blocks);
  return blocks;
}

// Each rank has an order of its own, and gaps.
void scatter_strides(Random& random, const Problem& problem, Block& block) {
  const int axes = count(problem.shape);
  block.strides.resize(axes);
  Index stride = random.pick({1, 1, 1, 2});
  for (int axis : shuffled_numbers(random, axes + 1)) {
    (axis == axes ? block.batch_stride : block.strides[axis]) = stride;
    const Index extent =
        axis == axes ? problem.batch : block.box.extent[axis] + ghosts_of(problem.input, axes).both(axis + 1);
    stride *= std::max<Index>(1, extent) + random.pick({0, 0, 1, 4});
  }
}

}  // namespace

Problem random_halo(Random& random, Problem type, int ranks) {
  Problem problem = std::move(type);
  const int axes = count(problem.shape);
  // Multiples of 4 give vectors a chance.
  const int unit = axes < 4 ? random.pick({1, 1, 2, 4}) : 1;
  Halo& halo = problem.halo.emplace(Halo{.periodic = {}, .corners = !random.one_in(3)});
  const int widest = random.between(0, axes - 1);
  for (int axis = 0; axis < axes; ++axis) {
    problem.shape[axis] = unit * random.between(1, axes < 4 ? 8 / unit + 2 : 5);
    halo.periodic.push_back(!random.one_in(4));
    halo.widths.push_back(unit * (axis == widest ? random.pick({1, 2, 3, 7 / unit}) : random.between(0, 2)));
    problem.input.ghosts.push_back(halo.widths.back() + random.pick({0, 0, 0, 1}));
  }
  if (random.one_in(3)) problem.input.ghosts = std::exchange(halo.widths, {});
  if (random.one_in(3)) {
    problem.input.upper_ghosts = problem.input.ghosts;
    for (int axis = 0; axis < axes; ++axis) {
      Index& layers = (random.one_in(2) ? problem.input.ghosts : problem.input.upper_ghosts)[axis];
      layers = unit * random.between(0, static_cast<int>(layers / unit));
    }
  }
  if (problem.batch > 1) problem.batch = random.between(2, 4);
  problem.input.interleaved = random.one_in(2);
  problem.input.order = shuffled_numbers(random, axes);

  if (random.one_in(2)) {
    problem.input.blocks = cut_at_random(random, problem.shape, ranks);
    const bool gives_strides = random.one_in(2);
    for (Block& block : problem.input.blocks) {
      if (gives_strides) scatter_strides(random, problem, block);
    }
  } else if (!random.one_in(4)) {
    std::vector<int> grid(axes, 1);
    for (int factor = 2; ranks > 1; ++factor) {
      for (; ranks % factor == 0; ranks /= factor) grid[random.between(0, axes - 1)] *= factor;
    }
    problem.decomposition = grid;
  }
  return problem;
}

Problem brick_halo(const std::vector<int>& grid) {
  return {
      .shape = {12, 10, 14}, .decomposition = grid, .input = {.ghosts = {2}}, .numbers = Numbers::real, .halo = Halo{}};
}

Problem around_round_trip(Random& random, Problem halo) {
  halo.kind = halo.numbers == Numbers::real ? r2c : c2c;
  (random.one_in(2) ? halo.in_place : halo.overwrite_source) = true;
  halo.pipeline = {Ghosts::add, Direction::forward, Direction::backward, Ghosts::fill};
  if (random.one_in(4)) halo.pipeline = {Ghosts::add, Operator{}, Ghosts::fill};
  return halo;
}

}  // namespace wefft::test
