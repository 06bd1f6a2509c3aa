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

// SciPy's weights make the matrices orthogonal. Their squares make each the transpose of the plain inverse.
void weigh_ends(Prologue& prologue, Epilogue& epilogue, bool is_ortho) {
  const double weight = is_ortho ? sqrt2 : 2;
  const double inverse = is_ortho ? sqrt2 / 2 : 0.5;
  const Kind formula = prologue.formula;
  prologue.last = epilogue.last = prologue.points - 1;
  if (formula == Kind::dct1 || formula == Kind::dct3) prologue.first_weight = weight;
  if (formula == Kind::dct1 || formula == Kind::dst3) prologue.last_weight = weight;
  if (formula == Kind::dct1 || formula == Kind::dct2) epilogue.first_weight = inverse;
  if (formula == Kind::dct1 || formula == Kind::dst2) epilogue.last_weight = inverse;
}

// Whether the spectrum holds one mode of each pair, which a backward transform counts twice.
bool counts_twice(Kind kind, Index length) { return (kind == r2c || kind == Kind::halfcomplex) && length > 1; }

// In an adjoint it is the forward transform that counts them twice. `scale_factor` does that for all modes, and these
// weights undo it for those that have no pair. Likewise, it is the forward transform that halves a split mode.
void weigh_for_adjoint(LineEnd& spectrum, Kind kind, Direction direction) {
  const double weight = direction == Direction::forward ? 0.5 : 2;
  const bool is_halved = counts_twice(kind, spectrum.dft_length);
  if (is_halved) spectrum.first_weight = weight;
  if (spectrum.nyquist == Nyquist::split) {
    spectrum.last = spectrum.nyquist_index;
    spectrum.last_weight = is_halved ? weight * weight : weight;
  } else if (is_halved && spectrum.dft_length % 2 == 0) {
    spectrum.last = spectrum.dft_length / 2;
    spectrum.last_weight = weight;
  }
}

// The spectrum of a periodic axis keeps the modes of a line of `modes` points.
void keep_low_modes(LineEnd& end, Kind kind, Index modes, Nyquist nyquist, bool is_loaded) {
  end.head = nyquist == Nyquist::keep && kind == c2c ? ceil_div(modes, 2) : modes / 2 + 1;
  end.tail = end.stored - end.head;
  if (modes % 2 != 0 || nyquist == Nyquist::keep) return;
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
    if (problem.norm == Norm::ortho || problem.adjoint) weigh_ends(prologue, epilogue, problem.norm == Norm::ortho);
  }
  if (selection) {
    in_spectrum.selection = selection;
    // A c2r keeps only the real part of its zero plane, so twice a mode there is as good as its pair.
    if (selection->is_half_sphere && forward == problem.adjoint) in_spectrum.pair_weight = 2;
  } else {
    in_space.stored = in_space.head = dimensions.real_space[dim];
    in_spectrum.stored = in_spectrum.head = dimensions.spectrum[dim];
  }
  const Index modes = problem.shape[dim - 1];
  const bool is_periodic = !keeps_real(kind) || kind == Kind::halfcomplex;
  if (is_periodic && !selection && problem.pad_in == PadIn::spectrum && modes < length) {
    keep_low_modes(in_spectrum, kind, modes, problem.nyquist, !forward);
  }
  if (problem.adjoint && is_periodic && !only_sorts) weigh_for_adjoint(in_spectrum, kind, direction);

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
  const Direction scaled_as = problem.adjoint ? opposite(direction) : direction;
  for (int dim = 0; dim < count(dimensions.kinds); ++dim) {
    const Kind kind = dimensions.kinds[dim];
    const Index length = dimensions.lengths[dim];
    if (kind == Kind::none || (length == 1 && problem.norm == Norm::ortho)) continue;
    points *= static_cast<long double>(period_of(kind, length));
    if (length == 1) left_out *= factor_of_one_point(formula_of(kind, scaled_as));
    if (problem.adjoint && counts_twice(kind, length)) left_out *= direction == Direction::forward ? 2 : 0.5;
  }
  if (problem.norm == Norm::ortho) return static_cast<double>(left_out / std::sqrt(points));
  const Norm scaled = scaled_as == Direction::forward ? Norm::forward : Norm::backward;
  return static_cast<double>(problem.norm == scaled ? left_out / points : left_out);
}

}  // namespace wefft
