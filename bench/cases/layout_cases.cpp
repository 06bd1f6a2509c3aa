#include "bench/cases/layout_cases.hpp"

#include <fmt/core.h>

#include <numbers>

#include "planner/problem/names.hpp"

namespace wefft::bench {
namespace {

constexpr Index kSide = 512;
constexpr int kRanks = 8;

Problem pencils(Kinds kind, Precision precision) {
  return {.shape = {kSide, kSide, kSide}, .kind = std::move(kind), .precision = precision, .decomposition = {2, 4}};
}

// Cuts the cube into eight bricks, by cuts at multiples of `grain` that do not line up with their neighbours.
std::vector<Block> uneven_bricks(Index grain) {
  std::vector<Block> blocks{{{{0, 0, 0}, {kSide, kSide, kSide}}}};
  for (int axis = 0; axis < 3; ++axis) {
    for (int index = count(blocks) - 1; index >= 0; --index) {
      const Index cut = kSide / 2 + (index % 2 == 0 ? 1 : -1) * (8 * axis + 16 * index + grain);
      Box upper = blocks[index].box;
      blocks[index].box.extent[axis] = upper.lower[axis] = cut;
      upper.extent[axis] -= cut;
      blocks.push_back({upper});
    }
  }
  return blocks;
}

void add_storage_cases(std::vector<LayoutCase>& cases, Kind kind, Precision precision) {
  const Problem plain = pencils(kind, precision);
  const auto add = [&](std::string_view what) -> Problem& {
    return cases.emplace_back(LayoutCase{fmt::format("{}: {}", what, summary(plain)), plain, kRanks, plain}).problem;
  };
  add("1 ghost layer").input.ghosts = {1};
  add("3 ghost layers").input.ghosts = {3};
  for (Index layers : {1, 2}) {
    Problem& both = add(fmt::format("{} ghost layer(s) on both sides", layers));
    both.input.ghosts = both.output.ghosts = {layers};
  }
  Problem& fortran = add("Fortran order");
  fortran.input.order = fortran.output.order = fortran_order;
  fortran.kind = {kind, c2c, c2c};
  fortran.decomposition = {1, 4, 2};
  add("C to Fortran order").output.order = fortran_order;
}

void add_brick_cases(std::vector<LayoutCase>& cases) {
  Problem bricks{
      .shape = {kSide, kSide, kSide}, .decomposition = {2, 2, 2}, .output_distribution = OutputDistribution::input};
  cases.push_back({"bricks to bricks: " + summary(bricks), bricks, kRanks});
  bricks.decomposition = {};
  bricks.input.blocks = uneven_bricks(1);
  cases.push_back({"uneven bricks to bricks: " + summary(bricks), bricks, kRanks});
}

void add_reshape_cases(std::vector<LayoutCase>& cases, int bytes) {
  Problem base = pencils(Kind::none, f64);
  base.element_bytes = bytes;
  base.batch = 16 / bytes;
  const auto add = [&](std::string_view what, Transport transport = Transport::automatic) -> Problem& {
    return cases
        .emplace_back(LayoutCase{fmt::format("reshape: {} bytes, {}", bytes, what), base, kRanks, {}, transport})
        .problem;
  };
  add("pencils to pencils").whole_axis = 1;
  add("pencils to pencils, packed", Transport::copy).whole_axis = 1;
  Problem& turned = add("pencils to Fortran pencils");
  turned.whole_axis = 0;
  turned.output.order = fortran_order;
  add("pencils to uneven bricks").output.blocks = uneven_bricks(8);
  add("pencils to bricks with odd sides").output.blocks = uneven_bricks(1);
  Problem& with_ghosts = add("pencils to pencils with a ghost layer");
  with_ghosts.whole_axis = 1;
  with_ghosts.output.ghosts = {1};
}

void add_cosine_cases(std::vector<LayoutCase>& cases, Precision precision) {
  for (const Kinds& kinds : {Kinds{c2c, r2c, Kind::dct2}, {c2c, Kind::dct2, r2c}, {Kind::dct2, c2c, r2c}}) {
    const Problem problem = pencils(kinds, precision);
    cases.push_back({"cosine: " + summary(problem), problem, kRanks, pencils(r2c, precision)});
  }
}

}  // namespace

Problem sphere_problem(Index side) {
  const double length = 2 * std::numbers::pi;
  const double radius = static_cast<double>(side) / 4;
  return {.shape = {side, side, side},
          .batch = 64,
          .norm = Norm::none,
          .sphere = Sphere{.lattice = {{{length, 0, 0}, {0, length, 0}, {0, 0, length}}},
                           .cutoff = radius * radius / 2,
                           .k_point = {0.125, 0.25, 0.375}}};
}

std::vector<LayoutCase> layout_cases() {
  std::vector<LayoutCase> cases;
  for (Precision precision : {f32, f64}) {
    for (Kind kind : {c2c, r2c}) add_storage_cases(cases, kind, precision);
    add_cosine_cases(cases, precision);
    for (const std::vector<int>& grid : {std::vector{1}, {2, 4}}) {
      const Problem padded{.shape = {256, 256, 256},
                           .kind = r2c,
                           .precision = precision,
                           .norm = Norm::none,
                           .decomposition = grid,
                           .pad = 1.5};
      cases.push_back(
          {fmt::format("padding: {} on {}", summary(padded), shape_text(grid)), padded, grid.size() == 1 ? 1 : kRanks});
    }
  }
  add_brick_cases(cases);
  for (int bytes : {2, 4, 8, 16}) add_reshape_cases(cases, bytes);
  for (Index side : {48, 64, 72, 96, 120, 144, 180}) {
    for (int ranks : {1, 4}) {
      cases.push_back({fmt::format("sphere: {}^3, 64 bands, f64 on {}", side, ranks), sphere_problem(side), ranks});
    }
  }
  return cases;
}

}  // namespace wefft::bench
