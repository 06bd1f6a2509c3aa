// Solves laplacian(u) = f between two walls, with u = 0 at y = -1 and y = 1, and the period 2 pi in x and z. Those two
// axes are transformed. For each of their modes, a line operator solves central differences on a stretched grid in y.
// It prints the error against the analytic solution, which falls fourfold when the cells are doubled.
//
//   poisson_channel --cells 64 --ranks 4
//   mpirun -n 4 poisson_channel

#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

#include "host_fields.hpp"

namespace {

using namespace wefft::op;
using Complex = std::complex<double>;
using std::numbers::pi;
using wefft::Direction;

// Thomas's algorithm for below[j] u[j - 1] - (below[j] + above[j] + k^2) u[j] + above[j] u[j + 1] = f[j].
// The line comes with f, and leaves with u.
WEFFT_OPERATOR void solve_tridiagonal(const Mode<3>& at, Line<Complex, 1> u, Line<const double, 1> below,
                                      Line<const double, 1> above, Scratch<double, 1> ratio) {
  const double k2 = at.k[0] * at.k[0] + at.k[2] * at.k[2];
  for (int j = 0; j < u.size(); ++j) {
    double pivot = -(below[j] + above[j] + k2);
    if (j > 0) {
      pivot -= below[j] * ratio[j - 1];
      u[j] -= below[j] * u[j - 1];
    }
    ratio[j] = above[j] / pivot;
    u[j] /= pivot;
  }
  for (auto j = u.size() - 2; j >= 0; --j) u[j] -= ratio[j] * u[j + 1];
}

void solve(const wefft::Context& context, const example::Flags& flags) {
  const int n = flags.count("--points");
  const int cells = flags.count("--cells");
  wefft::Plan plan(context,
                   {.shape = {n, cells - 1, n},
                    .kind = {wefft::c2c, wefft::Kind::none, wefft::r2c},
                    .pipeline = {Direction::forward, wefft::operator_of<solve_tridiagonal>(), Direction::backward}});

  // The points crowd towards the walls, which are at j = -1 and j = cells - 1.
  const auto y = [&](double j) { return std::tanh(1.5 * (2 * (j + 1) / cells - 1)) / std::tanh(1.5); };
  const auto weights_towards = [&](int side) {
    std::vector<double> weights(cells - 1);
    for (int j = 0; j < cells - 1; ++j) weights[j] = 2 / (std::abs(y(j + side) - y(j)) * (y(j + 1) - y(j - 1)));
    return weights;
  };
  const auto below = plan.make_table("below", weights_towards(-1));
  const auto above = plan.make_table("above", weights_towards(+1));

  // A mean profile, and a wave.
  const double h = 2 * pi / n;
  const auto mean = [&](double j) { return std::cos(pi / 2 * y(j)); };
  const auto wave = [&](double i, double j, double k) { return std::sin(pi * y(j)) * std::cos((i + 2 * k) * h); };
  const auto exact = [&](double i, double j, double k) { return mean(j) + wave(i, j, k); };
  const auto f = example::sampled_input(context, plan, [&](double i, double j, double k) {
    return -pi * pi / 4 * mean(j) - (1 + pi * pi + 4) * wave(i, j, k);
  });
  auto u = plan.make_output<double>();
  plan.run(f, u, {{"below", below}, {"above", above}});

  const double error = example::relative_error(context, plan, u, exact);
  if (context.first_rank() == 0) std::printf("error %.3e\n", error);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, {{{"--points", "16"}, {"--cells", "64"}}}, solve); }
