#include "bench/suites/solver_rows.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "bench/baselines/baseline_kernels.hpp"
#include "bench/cases/pipeline_cases.hpp"
#include "bench/harness/filter.hpp"
#include "bench/harness/room.hpp"
#include "planner/problem/accuracy.hpp"
#include "runtime/measure/timer.hpp"
#include "wefft/plan.hpp"

namespace wefft::bench {
namespace {

using Complex = std::complex<double>;

// The coefficients of cos(m x), sin(m x) and 1 at the wavenumber k.
constexpr const char* kWaves = R"(
    Complex c(double k, double m) { return std::abs(k) == m ? 0.5 : 0; }
    Complex s(double k, double m) { return Complex(0, k == m ? -0.5 : k == -m ? 0.5 : 0); }
    Complex one(double k) { return k == 0 ? 1 : 0; })";
constexpr const char* kTaylorGreen = R"(
    const auto [x, y, z] = at.k;
    const double m = at.shape[0] / 5;
    out = {s(x, m) * c(y, m) * c(z, m), -c(x, m) * s(y, m) * c(z, m), 0};)";
// The vortex's first change is known in closed form.
constexpr const char* kCompareWithItsSlope = R"(
    const auto [x, y, z] = at.k;
    const double m = at.shape[0] / 5, n = 2 * m;
    const Complex exact[] = {-s(x, n) * one(y) * c(z, n), -one(x) * s(y, n) * c(z, n), (c(x, n) * one(y) + one(x) * c(y, n)) * s(z, n)};
    for (int f = 0; f < 3; ++f) {
      squares[0] += std::norm(in[f] - m / 8 * exact[f]);
      squares[1] += std::norm(m / 8 * exact[f]);
    })";
constexpr const char* kNoise =
    "wefft::op::Random random(at, 1); for (auto& f : out) f = {random.uniform() - 0.5, random.uniform() - 0.5};";
constexpr const char* kEnergy =
    "const double e = at.weight * (std::norm(in[0]) + std::norm(in[1]) + std::norm(in[2]));";

// One operator on the three spectral fields of the problem, which makes them unless it has a sum.
Plan on_modes(const Context& alone, Problem problem, const std::string& body, const std::vector<Port>& sums = {}) {
  problem.pipeline = {Operator{.body = body,
                               .declarations = kWaves,
                               .inputs = sums.empty() ? 0 : 3,
                               .outputs = sums.empty() ? 3 : 0,
                               .ports = sums,
                               .space = Space::spectral}};
  return {alone, problem};
}

std::vector<double> sums_over(Plan& plan, const Array<Complex>& fields) {
  const std::string name = plan.ports().front().name;
  auto sums = plan.make_array<double>(name);
  plan.run(fields, nullptr, {{name, sums}});
  return sums.to_host();
}

Row measure_stage(const Context& alone, Index side, const std::string& name) {
  const Problem problem = navier_stokes_stage(side);
  const Index field_bytes = side * side * (side / 2 + 1) * Index{sizeof(Complex)};
  if (6 * field_bytes + static_cast<Index>(Plan::workspace_bytes_for(alone, problem)) > room_per_process(alone))
    return {.name = name, .skipped = "it does not fit this GPU"};
  Plan plan(alone, problem, {.effort = Effort::estimate});
  auto u = plan.make_input<Complex>();
  auto slope = plan.make_output<Complex>();
  on_modes(alone, problem, kTaylorGreen).run(nullptr, u);
  plan.run(u, slope);
  Plan compare = on_modes(alone, problem, kCompareWithItsSlope, {{.name = "squares", .role = Role::sum, .count = 2}});
  const std::vector<double> squares = sums_over(compare, slope);
  Row row{.name = name, .error = std::sqrt(squares[0] / squares[1]), .tolerance = error_bound(problem)};
  on_modes(alone, problem, kNoise).run(nullptr, u);
  row.ms = time_ms(alone, [&](Stream stream) { plan.run(u, slope, {}, stream); });
  row.figures["ps_per_point"] = 1e9 * row.ms / static_cast<double>(side * side * side);
  return row;
}

Row measure_spectrum(const Context& alone, Index side, const std::string& name) {
  const Problem problem{.shape = {side, side, side}, .kind = r2c};
  const std::string shell =
      "shells = {std::lround(std::sqrt(at.k[0] * at.k[0] + at.k[1] * at.k[1] + at.k[2] * at.k[2])), e};";
  Plan plan = on_modes(alone, problem, kEnergy + shell, {{.name = "shells", .role = Role::sum, .length = side}});
  Plan whole = on_modes(alone, problem, kEnergy + std::string("energy += e;"), {{"energy", Role::sum}});
  auto u = plan.make_input<Complex>();
  on_modes(alone, problem, kNoise).run(nullptr, u);
  const std::vector<double> found = sums_over(plan, u);
  Row row{.name = name,
          .error = std::abs(std::reduce(found.begin(), found.end()) / sums_over(whole, u).front() - 1),
          .tolerance = error_bound(plan.problem())};
  auto shells = plan.make_array<double>("shells");
  row.ms = time_ms(alone, [&](Stream stream) { plan.run(u, nullptr, {{"shells", shells}}, stream); });
  row.baseline_ms = read_ms(alone, shells.data(), u.data(), u.size() * sizeof(Complex));
  return row;
}

}  // namespace

void run_solver_rows(const Context& alone, const std::string& filter, const std::function<void(Row)>& add) {
  std::optional<double> smallest;
  for (Index side : {256, 512, 768}) {
    const std::string name = fmt::format("stage: curl, product and projection, {}^3 padded by 3/2, f64 on 1", side);
    if (!passes_filter(name, filter)) continue;
    Row row = measure_stage(alone, side, name);
    if (side == 256 && row.skipped.empty()) smallest = row.figures.at("ps_per_point");
    if (smallest && row.skipped.empty()) row.figures["over_256"] = row.figures.at("ps_per_point") / *smallest;
    add(row);
  }
  const std::string name = "spectrum: 512 shells of 3 fields, 512^3 r2c f64, against reading them";
  if (passes_filter(name, filter)) add(measure_spectrum(alone, 512, name));
}

}  // namespace wefft::bench
