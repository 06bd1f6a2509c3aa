#include "planner/lower/four_step.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

namespace wefft {

Fold fold_of(Index length) {
  auto rows = static_cast<Index>(std::sqrt(static_cast<double>(length)));
  while (length % rows != 0) --rows;
  return {rows, length / rows};
}

Operator four_step_twiddle(Fold fold, Direction direction, bool is_real) {
  const Index length = fold.rows * fold.columns;
  const double step = (direction == Direction::forward ? -2 : 2) * std::numbers::pi / static_cast<double>(length);
  // The smaller angle has the smaller rounding error.
  return {.name = "twiddle",
          .body = fmt::format("const std::int64_t steps = at.index[0] * at.index[1];\n"
                              "for (Complex& value : out) value *= std::polar(Real({}), Real({:#} * double(2 * steps > "
                              "{}LL ? steps - {}LL : steps)));",
                              is_real && direction == Direction::backward ? 2 : 1, step, length, length)};
}

// A mode that has a mirror image weighs twice as much as one without. Doubling it here could overflow.
Operator mirror_weights(Fold fold) {
  return {.name = "weigh",
          .body = fmt::format(
              "const std::int64_t twice = 2 * (at.index[0] + at.index[1] * {0}LL);\n"
              "for (Complex& value : out) value = twice == 0 || twice == {1}LL ? Complex(value.real() / 2)\n"
              "                                   : twice < {1}LL ? value : Complex(0);",
              fold.rows, fold.rows * fold.columns)};
}

}  // namespace wefft
