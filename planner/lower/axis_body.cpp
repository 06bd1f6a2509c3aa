#include "planner/lower/axis_body.hpp"

#include <cmath>
#include <numbers>

namespace wefft {
namespace {

using std::numbers::sqrt2;

// Types I and IV are their own inverses.
Kind formula_of(Kind kind, Direction direction) {
  if (direction == Direction::forward) return kind;
  switch (kind) {
    case Kind::dct2: return Kind::dct3;
    case Kind::dct3: return Kind::dct2;
    case Kind::dst2: return Kind::dst3;
    case Kind::dst3: return Kind::dst2;
    default: return kind;
  }
}

// The period of the line's symmetric extension, by which a round trip multiplies.
Index period_of(Kind kind, Index length) {
  if (kind == Kind::dct1) return 2 * (length - 1);
  if (kind == Kind::dst1) return 2 * (length + 1);
  return keeps_real(kind) && kind != Kind::halfcomplex ? 2 * length : length;
}

Transform dft_of(Kind kind, int dim, Index length, Direction direction, LineNumbers numbers) {
  if (!keeps_real(kind)) return {dim, length, kind == r2c, direction};
  const Kind formula = formula_of(kind, direction);
  const bool is_type_1 = kind == Kind::dct1 || kind == Kind::dst1;
  const bool is_type_4 = kind == Kind::dct4 || kind == Kind::dst4;
  const bool goes_backward =
      kind == Kind::halfcomplex ? direction == Direction::backward : formula == Kind::dct3 || formula == Kind::dst3;
  const Direction own = goes_backward ? Direction::backward : Direction::forward;
  return {dim, is_type_1 ? period_of(kind, length) : length, numbers == LineNumbers::real && !is_type_4, own,
          own != direction};
}

LineEnd whole_end(const Transform& dft, bool is_output) {
  LineEnd end{.dim = dft.dim, .dft_length = dft.length};
  end.is_half = dft.is_real && is_output == (dft.direction == Direction::forward);
  end.points = end.stored = end.head = end.dft_points();
  return end;
}

// The weights are SciPy's, and make the matrices orthogonal.
void weigh_ends(Prologue& prologue, Epilogue& epilogue) {
  const Kind formula = prologue.formula;
  if (formula == Kind::dct1 || formula == Kind::dct3) prologue.first_weight = sqrt2;
  if (formula == Kind::dct1 || formula == Kind::dst3) prologue.last_weight = sqrt2;
  if (formula == Kind::dct1 || formula == Kind::dct2) epilogue.first_weight = sqrt2 / 2;
  if (formula == Kind::dct1 || formula == Kind::dst2) epilogue.last_weight = sqrt2 / 2;
}

// The spectrum of a periodic axis keeps the modes of a line of `modes` points.
void keep_low_modes(LineEnd& end, Kind kind, Index modes, Nyquist nyquist, bool is_loaded) {
  end.head = modes / 2 + 1;
  end.tail = end.stored - end.head;
  if (modes % 2 != 0) return;
  end.nyquist = nyquist;
  end.nyquist_index = modes / 2;
  if (is_loaded && nyquist == Nyquist::zero) --end.head;
  if (is_loaded && nyquist == Nyquist::split && kind == c2c) ++end.tail;
}

// The factor by which the formula multiplies a line of one point.
long double factor_of_one_point(Kind formula) {
  if (formula == Kind::dct4 || formula == Kind::dst4) return std::numbers::sqrt2_v<long double>;
  return formula == Kind::dct2 || formula == Kind::dst1 || formula == Kind::dst2 ? 2 : 1;
}

}  // namespace

AxisBody axis_body(const Dimensions& dimensions, const Problem& problem, int dim, Direction direction,
                   LineNumbers numbers, const std::shared_ptr<const Selection>& selection) {
  const Kind kind = dimensions.kinds[dim];
  const bool only_sorts = selection && selection->sorted;
  const Index length = only_sorts ? selection->sorted->capacity : dimensions.lengths[dim];
  if (length == 1 && !selection) return {};
  const Transform dft = dft_of(kind, dim, length, direction, numbers);
  Prologue prologue{whole_end(dft, false)};
  Epilogue epilogue{whole_end(dft, true)};
  const bool forward = direction == Direction::forward;
  LineEnd& in_space = forward ? static_cast<LineEnd&>(prologue) : epilogue;
  LineEnd& in_spectrum = forward ? static_cast<LineEnd&>(epilogue) : prologue;

  if (keeps_real(kind)) {
    for (LineEnd* end : {&in_space, &in_spectrum}) {
      end->points = end->stored = end->head = length;
      end->is_real = numbers != LineNumbers::complex;
      if (kind != Kind::halfcomplex || end == &in_spectrum) end->formula = formula_of(kind, direction);
    }
    if (problem.norm == Norm::ortho) weigh_ends(prologue, epilogue);
  }
  if (selection) {
    in_spectrum.selection = selection;
  } else {
    in_space.stored = in_space.head = dimensions.real_space[dim];
    in_spectrum.stored = in_spectrum.head = dimensions.spectrum[dim];
  }
  const Index modes = problem.shape[dim - 1];
  const bool is_periodic = !keeps_real(kind) || kind == Kind::halfcomplex;
  if (is_periodic && !selection && problem.pad_in == PadIn::spectrum && modes < length) {
    keep_low_modes(in_spectrum, kind, modes, problem.nyquist, !forward);
  }

  AxisBody body;
  if (length > 1 && !only_sorts) body.transform = dft;
  if (!prologue.is_identity() || prologue.is_real) body.prologue = prologue;
  if (!epilogue.is_identity() || epilogue.is_real) body.epilogue = epilogue;
  return body;
}

double scale_factor(const Problem& problem, Direction direction) {
  const Dimensions dimensions(problem);
  long double points = 1;
  long double left_out = 1;
  for (int dim = 0; dim < count(dimensions.kinds); ++dim) {
    const Kind kind = dimensions.kinds[dim];
    const Index length = dimensions.lengths[dim];
    if (kind == Kind::none || (length == 1 && problem.norm == Norm::ortho)) continue;
    points *= static_cast<long double>(period_of(kind, length));
    if (length == 1) left_out *= factor_of_one_point(formula_of(kind, direction));
  }
  if (problem.norm == Norm::ortho) return static_cast<double>(1 / std::sqrt(points));
  const Norm scaled = direction == Direction::forward ? Norm::forward : Norm::backward;
  return static_cast<double>(problem.norm == scaled ? left_out / points : left_out);
}

}  // namespace wefft
