// Loads the plan that the build embedded, and transforms a constant, whose spectrum is one peak.
#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>
#include <wefft/wefft.hpp>

#include "field_plan.hpp"

int main() try {
  const auto context = wefft::gpu_count() > 0 ? wefft::Context::local({0}) : wefft::Context::cpu();
  wefft::Plan plan = wefft::Plan::load(context, field_plan());

  auto u = plan.make_input<double>();
  auto u_hat = plan.make_output<std::complex<double>>();
  u.copy_from_host(std::vector(u.size(), 1.0));
  plan.forward(u, u_hat);
  const double peak = u_hat.to_host().front().real();

  double points = 1;
  for (const auto length : plan.problem().shape) points *= static_cast<double>(length);
  std::printf("%s: %g points, and a peak of %g\n", context.describe().c_str(), points, peak);
  return std::abs(peak - points) < 1e-12 * points ? 0 : 1;
} catch (const wefft::Error& error) {
  std::fprintf(stderr, "embedded_plan: %s\n", error.what());
  return 1;
}
