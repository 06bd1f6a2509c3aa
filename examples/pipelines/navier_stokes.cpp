// The Taylor-Green vortex in the periodic box [0, 2 pi)^3: pseudo-spectral Navier-Stokes in rotational form, with 3/2
// dealiasing and classical Runge-Kutta steps. The whole right-hand side is one pipeline.
//
//   navier_stokes --points 32 --steps 10 --ranks 4
//   mpirun -n 4 navier_stokes --slice vorticity.txt     also writes |curl u| on the plane x = 0

#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

#include "host_fields.hpp"

namespace {

using namespace wefft::op;
using Complex = std::complex<double>;
using Vector = std::array<Complex, 3>;
using wefft::Direction;
using wefft::operator_of;

// ---- What the kernels do at one point.

template <class A, class B>
std::array<B, 3> cross(const std::array<A, 3>& a, const std::array<B, 3>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

WEFFT_OPERATOR std::array<double, 3> taylor_green(const Point<3>& at, double /*unread*/) {
  const double h = 2 * std::numbers::pi / at.shape[0];
  const double x = h * at.index[0], y = h * at.index[1], z = h * at.index[2];
  return {std::sin(x) * std::cos(y) * std::cos(z), -std::cos(x) * std::sin(y) * std::cos(z), 0};
}

WEFFT_OPERATOR Vector curl(const Mode<3>& at, const Vector& u) {
  Vector w = cross(at.k, u);
  for (Complex& component : w) component *= Complex(0, 1);
  return w;
}

WEFFT_OPERATOR std::array<Complex, 6> append_curl(const Mode<3>& at, const Vector& u) {
  const Vector w = curl(at, u);
  return {u[0], u[1], u[2], w[0], w[1], w[2]};
}

WEFFT_OPERATOR std::array<double, 3> cross_with_curl(const Point<3>& /*at*/, const std::array<double, 6>& fields) {
  return cross<double, double>({fields[0], fields[1], fields[2]}, {fields[3], fields[4], fields[5]});
}

// Takes away the pressure's gradient, which is the part along k, and adds the viscous term.
WEFFT_OPERATOR Vector project(const Mode<3>& at, Vector force, Field<Vector> velocity, double viscosity) {
  const auto& k = at.k;
  const double k2 = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
  const Complex along_k = k2 > 0 ? (k[0] * force[0] + k[1] * force[1] + k[2] * force[2]) / k2 : Complex();
  for (int c = 0; c < 3; ++c) force[c] -= k[c] * along_k + viscosity * k2 * velocity[c];
  return force;
}

WEFFT_OPERATOR Vector advance(const Mode<3>& /*at*/, const Vector& slope, Field<Vector> start, double dt) {
  return {start[0] + dt * slope[0], start[1] + dt * slope[1], start[2] + dt * slope[2]};
}

// The means of |u|^2 / 2 and |curl u|^2 / 2, by Parseval's theorem.
WEFFT_OPERATOR void measure(const Mode<3>& at, const Vector& u, Sum<double> energy, Sum<double> enstrophy) {
  for (const Complex& component : u) energy += at.weight * std::norm(component) / 2;
  for (const Complex& component : curl(at, u)) enstrophy += at.weight * std::norm(component) / 2;
}

WEFFT_OPERATOR double magnitude(const Point<3>& /*at*/, const std::array<double, 3>& w) {
  return std::sqrt(w[0] * w[0] + w[1] * w[1] + w[2] * w[2]);
}

// ---- The host.

// As text, with a line for each y and a column for each z.
void write_slice(const wefft::Context& context, const wefft::Plan& plan, const wefft::Array<double>& field,
                 const std::string& path) {
  const auto n = plan.output_layout().global_shape()[0];
  std::vector<double> slice(n * n);
  example::for_each_output(context, plan, field, [&](double value, auto i, auto j, auto k) {
    if (i == 0) slice[j * n + k] = value;
  });
  example::sum_over_processes(context, slice);
  if (context.first_rank() != 0) return;
  std::ofstream file(path);
  for (int at = 0; at < n * n; ++at) file << slice[at] << ((at + 1) % n == 0 ? '\n' : ' ');
  if (!file.flush()) throw std::runtime_error("cannot write '" + path + "'");
}

void solve(const wefft::Context& context, const example::Flags& flags) {
  const int n = flags.count("--points"), steps = flags.count("--steps");
  const double dt = flags.number("--dt"), viscosity = flags.number("--viscosity");

  // The plans differ only in their stages, and name their decomposition, so each takes the others' arrays.
  const auto plan_of = [&](std::vector<wefft::PipelineStage> stages) {
    return wefft::Plan(context, {.shape = {n, n, n},
                                 .kind = wefft::r2c,
                                 .norm = wefft::Norm::forward,
                                 .decomposition = wefft::pencil,
                                 .pad = 1.5,
                                 .pipeline = std::move(stages)});
  };
  auto initial = plan_of({operator_of<taylor_green>(), Direction::forward});
  auto right_side = plan_of({operator_of<append_curl>(), Direction::backward, operator_of<cross_with_curl>(),
                             Direction::forward, operator_of<project>()});
  auto update = plan_of({operator_of<advance>()});
  auto statistics = plan_of({operator_of<measure>()});

  const auto make_vector = [&] { return right_side.make_input<Complex>(); };
  auto u = make_vector(), trial = make_vector(), slope = make_vector(), next = make_vector();
  const auto unread = initial.make_input<double>();
  initial.run(unread, u);

  constexpr std::array kWeights{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
  constexpr std::array kTrialSteps{0.5, 0.5, 1.0};
  for (int step = 0; step < steps; ++step) {
    for (int stage = 0; stage < 4; ++stage) {
      const auto& velocity = stage == 0 ? u : trial;
      right_side.run(velocity, slope, {{"velocity", velocity}, {"viscosity", viscosity}});
      // An output cannot also be a port, so the running sum goes through the array that has just become free.
      update.run(slope, trial, {{"start", stage == 0 ? u : next}, {"dt", kWeights[stage] * dt}});
      std::swap(trial, next);
      if (stage < 3) update.run(slope, trial, {{"start", u}, {"dt", kTrialSteps[stage] * dt}});
    }
    std::swap(u, next);
  }

  auto energy = statistics.make_array<double>("energy"), enstrophy = statistics.make_array<double>("enstrophy");
  statistics.run(u, nullptr, {{"energy", energy}, {"enstrophy", enstrophy}});
  if (context.first_rank() == 0) {
    std::printf("time %g\nenergy %.14f\nenstrophy %.14f\n", steps * dt, energy.to_host()[0], enstrophy.to_host()[0]);
  }

  if (const std::string& path = flags.values.at("--slice"); !path.empty()) {
    auto vorticity = plan_of({operator_of<curl>(), Direction::backward, operator_of<magnitude>()});
    auto field = vorticity.make_output<double>();
    vorticity.run(u, field);
    write_slice(context, vorticity, field, path);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(
      argc, argv,
      {{{"--points", "32"}, {"--steps", "10"}, {"--dt", "0.01"}, {"--viscosity", "0.000625"}, {"--slice", ""}}}, solve);
}
