#include "bench/cases/pipeline_cases.hpp"

#include <fmt/core.h>

#include "bench/cases/layout_cases.hpp"
#include "planner/problem/names.hpp"
#include "wefft/ready_made.hpp"

namespace wefft::bench {
namespace {

constexpr const char* kCurl = R"(
    const auto& k = at.k;
    out[3] = Complex(0, 1) * (k[1] * out[2] - k[2] * out[1]);
    out[4] = Complex(0, 1) * (k[2] * out[0] - k[0] * out[2]);
    out[5] = Complex(0, 1) * (k[0] * out[1] - k[1] * out[0]);)";
constexpr const char* kProject = R"(
    const auto& k = at.k;
    const double k2 = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
    const Complex along_k = (k[0] * in[0] + k[1] * in[1] + k[2] * in[2]) * (k2 > 0 ? 1 / k2 : 0);
    for (int c = 0; c < 3; ++c) out[c] -= k[c] * along_k;)";

Operator cross_product() {
  return {
      .name = "cross",
      .body = "out = {in[1] * in[5] - in[2] * in[4], in[2] * in[3] - in[0] * in[5], in[0] * in[4] - in[1] * in[3]};",
      .inputs = 6,
      .outputs = 3};
}

Problem nonlinear_term(const std::vector<int>& grid) {
  return {.shape = {256, 256, 256},
          .kind = r2c,
          .norm = Norm::none,
          .decomposition = grid,
          .pad = 1.5,
          .pipeline = {Direction::backward, cross_product(), Direction::forward}};
}

// The classical method, whose step follows from the first stage's speed. `RungeKuttaStage` is the baseline's form of
// it.
Problem runge_kutta_step() {
  Problem problem = navier_stokes_stage(256);
  const std::vector<PipelineStage> stage = std::exchange(problem.pipeline, {});
  const auto vector = [](const char* name, bool is_written) {
    return Port{name, is_written ? Role::state : Role::field, PortType::complex, 3};
  };
  const auto on_vectors = [](const char* name, const std::string& statements, int inputs, int outputs,
                             std::vector<Port> ports) {
    return Operator{name, "for (int c = 0; c < 3; ++c) {" + statements + "}", {}, inputs, outputs, std::move(ports)};
  };
  const Operator find_speed{.name = "find_speed",
                            .body = "speed.raise(std::abs(in[0]) + std::abs(in[1]) + std::abs(in[2]));",
                            .inputs = 6,
                            .outputs = 6,
                            .ports = {{"speed", Role::max}}};
  problem.pipeline = {on_vectors("start", "out[c] = u[c];", 0, 3, {vector("u", false)})};
  for (int number = 0; number < 4; ++number) {
    problem.pipeline.insert(problem.pipeline.end(), stage.begin(), stage.end());
    if (number == 0) problem.pipeline.insert(problem.pipeline.begin() + 3, find_speed);
    const bool is_last = number == 3;
    const std::string update = fmt::format(
        "const double dt = reach / speed;"
        "const Complex slope = in[c] - viscosity * (at.k[0] * at.k[0] + at.k[1] * at.k[1] + at.k[2] * at.k[2]) * {}[c];"
        "{}[c] = {}[c] + dt / {} * slope;{}",
        number == 0 ? "u" : "trial", is_last ? "u" : "next", number == 0 ? "u" : "next", number == 0 || is_last ? 6 : 3,
        is_last ? "" : fmt::format("out[c] = trial[c] = u[c] + dt / {} * slope;", number == 2 ? 1 : 2));
    problem.pipeline.emplace_back(on_vectors("advance", update, 3, is_last ? 0 : 3,
                                             {vector("u", is_last),
                                              vector("trial", !is_last),
                                              vector("next", !is_last),
                                              {"speed", Role::device_value},
                                              {.name = "reach", .value = 0.005},
                                              {.name = "viscosity", .value = 0.001}}));
  }
  return problem;
}

Problem local_potential(Index side) {
  Problem problem = sphere_problem(side);
  const Operator multiply{.name = "multiply", .body = "out[0] *= potential;", .ports = {{"potential", Role::field}}};
  problem.pipeline = {Direction::backward, multiply, Direction::forward};
  return problem;
}

}  // namespace

Problem navier_stokes_stage(Index side) {
  return {.shape = {side, side, side},
          .kind = r2c,
          .norm = Norm::forward,
          .pad = 1.5,
          .pipeline = {Operator{.name = "curl", .body = kCurl, .inputs = 3, .outputs = 6}, Direction::backward,
                       cross_product(), Direction::forward,
                       Operator{.name = "project", .body = kProject, .inputs = 3, .outputs = 3}}};
}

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
  for (Index side : {256, 512}) {
    for (Precision precision : {f64, f32}) {
      cases.push_back({fmt::format("convolution: {}^3 r2c {} on 1", side, name_of(precision)), Workload::convolution,
                       convolution({.shape = {side, side, side}, .kind = r2c, .precision = precision})});
    }
  }
  cases.push_back({"runge-kutta: a whole step, 256^3 to 384^3, f64 on 1", Workload::runge_kutta, runge_kutta_step()});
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
