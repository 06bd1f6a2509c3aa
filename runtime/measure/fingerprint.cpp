#include "runtime/measure/fingerprint.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/measure/timer.hpp"

namespace wefft {

Fingerprint fingerprint_of(const Context& context, const std::vector<BlockView>& blocks) {
  Fingerprint print;
  for (int projection = 0; projection < KnownValues::kProjections; ++projection) {
    Projection own;
    detail::Access::state(context)->team.together([&] {
      for (BlockView view : blocks) {
        view.values = {.factors = random_weights(view.layout, projection)};
        const Projection found = project(context, view);
        own = {own.sum + found.sum, own.squares + found.squares};
      }
    });
    const std::complex<double> sum(own.sum);
    const double real = sum_over_processes(context, sum.real());
    print.projections.emplace_back(real, sum_over_processes(context, sum.imag()));
    print.squares += sum_over_processes(context, own.squares);
  }
  return print;
}

double error_between(const std::vector<Fingerprint>& actual, const std::vector<Fingerprint>& expected) {
  if (std::ranges::all_of(expected, &Fingerprint::is_noise)) return std::numeric_limits<double>::quiet_NaN();
  double largest = 0;
  for (int array = 0; array < count(expected); ++array) {
    double squares = 0;
    for (int projection = 0; projection < KnownValues::kProjections; ++projection) {
      squares += std::norm(actual[array].projections[projection] - expected[array].projections[projection]);
    }
    const double error = squares == 0 ? 0 : std::sqrt(squares / expected[array].squares);
    if (std::isnan(error) || (error > largest && !expected[array].is_noise)) largest = error;
  }
  return largest;
}

}  // namespace wefft
