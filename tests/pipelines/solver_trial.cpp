#include "tests/pipelines/solver_trial.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "planner/problem/port_roles.hpp"

namespace wefft::test {
namespace {

using Totals = std::map<std::string, std::vector<double>>;

Totals totals_of(const Context& context, const Problem& problem, const PlanOptions& options) {
  Plan plan(context, problem, options);
  std::map<std::string, Array<std::byte>> arrays;
  std::vector<Binding> bindings;
  for (const Port& port : plan.ports()) {
    Array<std::byte>& array = arrays.emplace(port.name, plan.make_array<std::byte>(port.name)).first->second;
    for (int local = 0; local < array.local_ranks(); ++local)
      array.copy_from_host(std::vector<std::byte>(array.size(local)), local);
    bindings.emplace_back(port.name, array);
  }
  for (int call = 0; call < 2; ++call) plan.run(nullptr, nullptr, bindings);
  Totals totals;
  for (const Port& port : plan.ports()) {
    if (!reduces_ranks(port.role)) continue;
    const Array<std::byte>& array = arrays.at(port.name);
    const std::vector<std::byte> bytes = array.to_host();
    for (int local = 1; local < array.local_ranks(); ++local) EXPECT_EQ(array.to_host(local), bytes) << port.name;
    totals[port.name].resize(bytes.size() / sizeof(double));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(totals[port.name])).begin());
  }
  return totals;
}

}  // namespace

Problem with_solver_stages(Problem problem, int fields) {
  const Port grid{"grid", Role::state};
  const Port modes{"modes", Role::state};
  const auto read = [](Port port) {
    port.role = port.role == Role::state ? Role::field : Role::device_value;
    return port;
  };
  const Port peak{"peak", Role::max};
  const Port power{"power", Role::sum};
  const Port shells{.name = "shells", .role = Role::sum, .count = 2, .length = 5};
  const auto stage = [&](const char* name, const char* body, std::vector<Port> ports) {
    return Operator{.name = name, .body = body, .inputs = fields, .outputs = fields, .ports = std::move(ports)};
  };
  // It reads the peak of the call before.
  Operator draw = stage("draw",
                        "wefft::op::Random random(at, 7); for (auto& f : out) f = Real(random.normal()) + grid + "
                        "Real(peak / (1 + peak));",
                        {grid, read(peak)});
  draw.inputs = 0;
  Operator keep =
      stage("keep", "grid += std::real(in[0]); least.lower(std::abs(in[0]) + 1);", {grid, {"least", Role::min}});
  keep.outputs = 0;
  Operator count = stage("count", "shells = {at.member + int(std::abs(at.k[0])) % 6 - 1, {modes * modes, 1}};",
                         {read(modes), shells});
  Operator check = stage("check", "total += std::abs(grid) * shells[1][0] * wefft::op::Random(at, 8).uniform();",
                         {read(grid), read(shells), {"total", Role::sum}});
  count.inputs = count.outputs = check.inputs = check.outputs = 0;
  count.space = Space::spectral;
  check.space = Space::real;
  problem.in_place = false;
  problem.pipeline = {draw,
                      stage("measure", "for (auto f : in) power += std::norm(f);", {power}),
                      Direction::forward,
                      stage("scale", "for (auto& f : out) f /= Real(std::sqrt(power)); peak.raise(std::abs(out[0]));",
                            {read(power), peak}),
                      stage("note", "out[0] /= Real(1 + peak); modes += std::abs(out[0]);", {read(peak), modes}),
                      Direction::backward,
                      keep,
                      count,
                      check};
  return problem;
}

void expect_right_solver(const Context& context, const Context& alone, const Problem& problem,
                         const PlanOptions& options) {
  Problem plain = problem;
  plain.decomposition = {};
  plain.whole_axis.reset();
  plain.input = plain.output = {};
  if (plain.sphere && !plain.sphere->wave_vectors.empty()) {
    std::vector<WaveVector> all;
    for (const auto& list : plain.sphere->wave_vectors) all.insert(all.end(), list.begin(), list.end());
    plain.sphere->wave_vectors = {all};
  }
  const Totals expected = totals_of(alone, plain, {.choices = R"({"fusion": false})"});
  const double tolerance = problem.precision == f32 ? 1e-3 : 1e-11;
  for (const auto& [name, values] : totals_of(context, problem, options)) {
    for (std::size_t at = 0; at < values.size(); ++at)
      EXPECT_NEAR(values[at], expected.at(name)[at], tolerance * std::abs(expected.at(name)[at]) + 1e-30)
          << name << ' ' << at;
  }
}

}  // namespace wefft::test
