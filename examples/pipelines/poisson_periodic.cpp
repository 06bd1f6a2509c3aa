// Solves laplacian(u) = f in the periodic box [0, 2 pi)^3, and prints the error against the analytic solution.
// The last forward axis, the division and the first backward axis are one kernel. `wefft::Poisson` is this ready-made.
//
//   poisson_periodic --points 32 --ranks 4
//   mpirun -n 4 poisson_periodic

#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>

#include "host_fields.hpp"

namespace {

using Complex = std::complex<double>;
using wefft::Direction;

WEFFT_OPERATOR Complex invert_laplacian(const wefft::op::Mode<3>& at, Complex f) {
  const double k2 = at.k[0] * at.k[0] + at.k[1] * at.k[1] + at.k[2] * at.k[2];
  return k2 > 0 ? -f / k2 : Complex();  // u has no mean
}

void solve(const wefft::Context& context, const example::Flags& flags) {
  const int n = flags.count("--points");
  wefft::Plan plan(context,
                   {.shape = {n, n, n},
                    .kind = wefft::r2c,
                    .pipeline = {Direction::forward, wefft::operator_of<invert_laplacian>(), Direction::backward}});

  const double h = 2 * std::numbers::pi / n;
  const auto exact = [&](double i, double j, double k) {
    return std::sin(i * h) * std::exp(std::cos(j * h) + std::sin(k * h));
  };
  const auto f = example::sampled_input(context, plan, [&](double i, double j, double k) {
    const double y = j * h, z = k * h;
    return exact(i, j, k) * (std::pow(std::sin(y), 2) - std::cos(y) + std::pow(std::cos(z), 2) - std::sin(z) - 1);
  });
  auto u = plan.make_output<double>();
  plan.run(f, u);

  const double error = example::relative_error(context, plan, u, exact);
  if (context.first_rank() == 0) std::printf("error %.3e\n", error);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, {{{"--points", "32"}}}, solve); }
