#include "bench/suites/shapes_suite.hpp"

#include "planner/base/geometry.hpp"

namespace wefft::bench {
namespace {

struct ShapeGroup {
  std::string name;
  std::vector<Problem> problems;
  std::vector<int> grid = {1};
};

Problem transform_of(const Extents& shape, Kind kind, Precision precision, Index batch = 1) {
  return {.shape = shape, .kind = kind, .precision = precision, .batch = batch};
}

std::vector<Problem> large_cubes() {
  std::vector<Problem> problems;
  for (Index n : {256, 384, 512, 1024}) {
    for (Precision precision : {f32, f64}) {
      for (Kind kind : {c2c, r2c}) problems.push_back(transform_of({n, n, n}, kind, precision));
    }
  }
  return problems;
}

std::vector<ShapeGroup> shape_groups() {
  return {
      {"cubes", large_cubes()},
      {"small",
       {
           transform_of({32, 32, 32}, c2c, f32, 2048),
           transform_of({32, 32, 32}, r2c, f32, 4096),
           transform_of({48, 48, 48}, c2c, f64, 256),
           transform_of({64, 64, 64}, r2c, f32, 512),
           transform_of({64, 64, 64}, c2c, f64, 128),
           transform_of({128, 128, 128}, r2c, f32, 64),
           transform_of({64, 64}, r2c, f32, 32768),
           transform_of({128, 128}, c2c, f32, 4096),
           transform_of({256, 256}, r2c, f32, 2048),
           transform_of({512, 512}, c2c, f32, 256),
       }},
      {"planes",
       {
           transform_of({2048, 2048}, c2c, f32, 16),
           transform_of({4096, 4096}, r2c, f64),
           transform_of({8192, 8192}, c2c, f32),
           transform_of({8192, 8192}, c2c, f64),
           transform_of({16384, 16384}, r2c, f32),
           transform_of({16384, 16384}, c2c, f64),
           transform_of({32768, 32768}, r2c, f32),
           transform_of({1080, 1920}, r2c, f32, 32),
       }},
      {"lines",
       {
           transform_of({1024}, c2c, f32, 65536),
           transform_of({8192}, c2c, f32, 8192),
           transform_of({16384}, c2c, f32, 4096),
           transform_of({65536}, c2c, f32, 1024),
           transform_of({1 << 20}, c2c, f32, 64),
           transform_of({1 << 24}, c2c, f32),
           transform_of({32768}, r2c, f32, 4096),
           transform_of({1 << 20}, r2c, f64, 64),
           transform_of({1 << 27}, c2c, f64),
           transform_of({1 << 28}, r2c, f32),
       }},
      // Each has a length with a prime factor above 13.
      {"awkward",
       {
           transform_of({136, 136, 136}, c2c, f64, 8),
           transform_of({255, 255, 255}, r2c, f64),
           transform_of({257, 257, 257}, c2c, f32),
           transform_of({304, 304, 304}, c2c, f64),
           transform_of({421, 421}, r2c, f32, 256),
           transform_of({721, 1440}, r2c, f32, 64),
           transform_of({509, 509, 509}, c2c, f64),
           transform_of({513, 513, 513}, r2c, f32),
           transform_of({4099, 4099}, c2c, f64),
           transform_of({1009}, c2c, f32, 65536),
       }},
      {"latency",
       {
           transform_of({32, 32, 32}, r2c, f32),
           transform_of({64, 64, 64}, r2c, f32),
           transform_of({84, 84, 84}, r2c, f32),
           transform_of({108, 108, 108}, r2c, f32),
           transform_of({128, 128, 128}, c2c, f64),
           transform_of({256, 256}, c2c, f64),
       }},
      {"slabs", {transform_of({16384, 16384}, r2c, f32), transform_of({32768, 32768}, r2c, f32)}, {8}},
      {"pencils",
       {
           transform_of({255, 255, 255}, r2c, f64),
           transform_of({257, 257, 257}, c2c, f32),
           transform_of({304, 304, 304}, c2c, f64),
       },
       {2, 4}},
  };
}

}  // namespace

std::vector<Case> shapes_suite() {
  std::vector<Case> cases;
  for (const auto& [name, problems, grid] : shape_groups()) {
    const int ranks = static_cast<int>(product({grid.begin(), grid.end()}));
    for (Problem problem : problems) {
      if (ranks > 1) problem.decomposition = grid;
      cases.push_back(
          {.problem = problem, .ranks = ranks, .group = name, .is_named_by_group = true, .launch = Launch::replayed});
    }
  }
  return cases;
}

}  // namespace wefft::bench
