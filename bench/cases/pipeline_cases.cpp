#include "bench/cases/pipeline_cases.hpp"

#include <fmt/core.h>

#include "bench/cases/layout_cases.hpp"
#include "planner/problem/names.hpp"
#include "wefft/ready_made.hpp"

namespace wefft::bench {
namespace {

Problem nonlinear_term(const std::vector<int>& grid) {
  const Operator cross{.name = "cross",
                       .body =
                           "out = {in[1] * in[5] - in[2] * in[4], in[2] * in[3] - in[0] * in[5], "
                           "in[0] * in[4] - in[1] * in[3]};",
                       .inputs = 6,
                       .outputs = 3};
  return {.shape = {256, 256, 256},
          .kind = r2c,
          .norm = Norm::none,
          .decomposition = grid,
          .pad = 1.5,
          .pipeline = {Direction::backward, cross, Direction::forward}};
}

Problem local_potential(Index side) {
  Problem problem = sphere_problem(side);
  const Operator multiply{.name = "multiply", .body = "out[0] *= potential;", .ports = {{"potential", Role::field}}};
  problem.pipeline = {Direction::backward, multiply, Direction::forward};
  return problem;
}

}  // namespace

std::vector<PipelineCase> pipeline_cases() {
  std::vector<PipelineCase> cases;
  for (Precision precision : {f64, f32}) {
    for (PortType kernel : {PortType::complex, PortType::real}) {
      const Problem pencils{.shape = {512, 512, 512}, .kind = r2c, .precision = precision, .decomposition = {2, 4}};
      cases.push_back({fmt::format("convolution: 512^3 r2c {}, {} kernel, on 2x4", name_of(precision), name_of(kernel)),
                       Workload::convolution, convolution(pencils, kernel), 8});
    }
  }
  PipelineCase tuned = cases.front();
  tuned.name += ", tuned";
  tuned.is_tuned = true;
  cases.insert(cases.begin() + 1, tuned);
  cases.push_back({"navier-stokes: 256^3 to 384^3, f64 on 1", Workload::navier_stokes, nonlinear_term({1})});
  cases.push_back({"navier-stokes: 256^3 to 384^3, f64 on 2x4", Workload::navier_stokes, nonlinear_term({2, 4}), 8});
  for (Index side : {48, 64, 72, 96, 120, 144, 180}) {
    for (int ranks : {1, 4}) {
      cases.push_back({fmt::format("local-potential: {}^3, 64 bands, f64 on {}", side, ranks),
                       Workload::local_potential, local_potential(side), ranks});
    }
  }
  return cases;
}

Problem diffusion_problem() {
  const Operator diffuse{
      .name = "diffuse",
      .body = "out[0] *= std::exp(-time * (at.k[0] * at.k[0] + at.k[1] * at.k[1] + at.k[2] * at.k[2]));",
      .ports = {{.name = "time", .value = 0.01}}};
  return {.shape = {64, 64, 64}, .kind = r2c, .pipeline = {Direction::forward, diffuse, Direction::backward}};
}

}  // namespace wefft::bench
