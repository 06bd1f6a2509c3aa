// The Taylor-Green vortex in the periodic box [0, 2 pi)^3: pseudo-spectral Navier-Stokes in rotational form, with 3/2
// dealiasing. A whole Runge-Kutta step is one plan, which also picks the step's length.
//
//   navier_stokes --points 32 --steps 10 --ranks 4
//   mpirun -n 4 navier_stokes --spectrum spectrum.txt     for draw_spectrum.py
#include <cmath>
#include <cstdio>
#include <numbers>
#include <wefft/wefft.hpp>

#include "driver.hpp"

namespace {

using namespace wefft::op;
using Complex = std::complex<double>;
using Vector = std::array<Complex, 3>;
using Pair = std::array<Complex, 6>;  // the velocity and its curl
using RealPair = std::array<double, 6>;

template <class A, class B>
std::array<B, 3> cross(const std::array<A, 3>& a, const std::array<B, 3>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Pair with_curl(const Mode<3>& at, const Vector& u) {
  const Vector w = cross(at.k, u);
  return {u[0], u[1], u[2], Complex(0, 1) * w[0], Complex(0, 1) * w[1], Complex(0, 1) * w[2]};
}

Vector moved(const Vector& u, double dt, const Vector& slope) {
  return {u[0] + dt * slope[0], u[1] + dt * slope[1], u[2] + dt * slope[2]};
}

// No point may move further than `reach` in a step.
struct Limits {
  double longest, reach;
  double dt(double speed) const { return std::fmin(longest, reach / speed); }
};

WEFFT_OPERATOR std::array<double, 3> taylor_green(const Point<3>& at, NoFields<double> /*none*/) {
  const double h = 2 * std::numbers::pi / at.shape[0];
  const double x = h * at.index[0], y = h * at.index[1], z = h * at.index[2];
  return {std::sin(x) * std::cos(y) * std::cos(z), -std::cos(x) * std::sin(y) * std::cos(z), 0};
}

WEFFT_OPERATOR Pair start(const Mode<3>& at, NoFields<Complex> /*none*/, Field<Vector> u, State<Vector> trial,
                          State<Vector> next) {
  return with_curl(at, trial = next = u);
}

WEFFT_OPERATOR RealPair find_speed(const Point<3>& /*at*/, const RealPair& f, Max& speed) {
  speed.raise(std::abs(f[0]) + std::abs(f[1]) + std::abs(f[2]));
  return f;
}

WEFFT_OPERATOR std::array<double, 3> cross_with_curl(const Point<3>& /*at*/, const RealPair& f) {
  return cross<double, double>({f[0], f[1], f[2]}, {f[3], f[4], f[5]});
}

// Takes away the pressure's gradient, which is the part along k, and adds the viscous term.
WEFFT_OPERATOR Vector project(const Mode<3>& at, Vector force, Field<Vector> trial, double viscosity) {
  const auto& k = at.k;
  const double k2 = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
  const Complex along_k = k2 > 0 ? (k[0] * force[0] + k[1] * force[1] + k[2] * force[2]) / k2 : Complex();
  for (int c = 0; c < 3; ++c) force[c] -= k[c] * along_k + viscosity * k2 * trial[c];
  return force;
}

template <int kStage>
WEFFT_OPERATOR Pair advance(const Mode<3>& at, const Vector& slope, Field<Vector> u, State<Vector> trial,
                            State<Vector> next, DeviceValue<double> speed, Limits limits) {
  next = moved(next, limits.dt(speed) / (kStage == 1 ? 6 : 3), slope);
  trial = moved(u, limits.dt(speed) / (kStage == 3 ? 1 : 2), slope);
  return with_curl(at, trial);
}

WEFFT_OPERATOR void finish(const Mode<3>& /*at*/, const Vector& slope, State<Vector> u, Field<Vector> next,
                           DeviceValue<double> speed, Limits limits, DeviceValue<double> earlier, Max& time) {
  u = moved(next, limits.dt(speed) / 6, slope);
  time.raise(earlier + limits.dt(speed));
}

// The means of |u|^2 / 2 and |curl u|^2 / 2, by Parseval's theorem, and the first in shells of |k|.
WEFFT_OPERATOR void measure(const Mode<3>& at, const Vector& u, Sum<std::array<double, 2>> means,
                            Sum<Bin<double>> spectrum) {
  const Pair both = with_curl(at, u);
  for (int c = 0; c < 6; ++c) means[c / 3] += at.weight * std::norm(both[c]) / 2;
  spectrum = {std::lround(std::sqrt(at.k[0] * at.k[0] + at.k[1] * at.k[1] + at.k[2] * at.k[2])), means[0]};
}

void solve(const wefft::Context& context, const example::Flags& flags) {
  using enum wefft::Direction;
  using wefft::operator_of;
  const int n = flags.count("--points");
  // The plans differ only in their stages, and name their decomposition, so each takes the others' arrays.
  const auto plan_of = [&](std::vector<wefft::PipelineStage> stages) {
    return wefft::Plan(context, {.shape = {n, n, n},
                                 .kind = wefft::r2c,
                                 .norm = wefft::Norm::forward,
                                 .decomposition = wefft::pencil,
                                 .pad = 1.5,
                                 .pipeline = std::move(stages)});
  };
  const wefft::Operator product = operator_of<cross_with_curl>(), slope = operator_of<project>();
  // clang-format off
  auto step = plan_of({operator_of<start>(),
                       backward, operator_of<find_speed>(), product, forward, slope, operator_of<advance<1>>(),
                       backward, product, forward, slope, operator_of<advance<2>>(),
                       backward, product, forward, slope, operator_of<advance<3>>(),
                       backward, product, forward, slope, operator_of<finish>()});
  // clang-format on
  auto u = step.make_array<Complex>("u"), trial = step.make_array<Complex>("trial"),
       next = step.make_array<Complex>("next");
  auto speed = step.make_array<double>("speed");
  auto time = step.make_table<double>("time", {0}), earlier = step.make_array<double>("earlier");
  plan_of({operator_of<taylor_green>(), forward}).run(nullptr, u);

  const Limits limits{flags.number("--dt"), flags.number("--cfl") * 2 * std::numbers::pi / n};
  for (int done = 0; done < flags.count("--steps"); ++done) {
    std::swap(earlier, time);
    step.run(nullptr, nullptr,
             {{"u", u},
              {"trial", trial},
              {"next", next},
              {"speed", speed},
              {"limits", limits},
              {"viscosity", flags.number("--viscosity")},
              {"earlier", earlier},
              {"time", time}});
  }

  auto statistics = plan_of({operator_of<measure>({{"spectrum", (n + 1) / 2}})});
  auto means = statistics.make_array<double>("means"), spectrum = statistics.make_array<double>("spectrum");
  statistics.run(u, nullptr, {{"means", means}, {"spectrum", spectrum}});
  if (context.first_rank() != 0) return;
  std::printf("time %g\nenergy %.14f\nenstrophy %.14f\n", time.to_host()[0], means.to_host()[0], means.to_host()[1]);
  example::write_lines(flags.values.at("--spectrum"), spectrum.to_host());
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv,
                      {{{"--points", "32"},
                        {"--steps", "10"},
                        {"--dt", "0.01"},
                        {"--cfl", "0.5"},
                        {"--viscosity", "0.000625"},
                        {"--spectrum", ""}}},
                      solve);
}
