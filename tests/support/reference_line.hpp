// One line's transform by its definition, with its padding and scaling.
#pragma once

#include <vector>

#include "tests/support/field.hpp"

namespace wefft::test {

class ReferenceLine {
 public:
  using Line = std::vector<Exact>;

  ReferenceLine(const Problem& problem, std::size_t axis, Direction direction);

  Line operator()(const Line& line) const;

 private:
  Line periodic(const Line& line, bool is_real) const;
  Line halfcomplex(const Line& line) const;
  Line trigonometric(Line line) const;
  Line sum_waves(const Line& line, std::int64_t outputs) const;
  Line truncated(const Line& spectrum, bool is_real) const;
  Line padded(const Line& modes, bool is_real) const;

  Kind kind_;
  bool is_forward_;
  Norm norm_;
  Nyquist nyquist_;
  std::int64_t length_;
  /// How many of `length_` the caller holds in real space, and in the spectrum.
  std::int64_t points_;
  std::int64_t modes_;
  /// The length of the periodic sequence that the line stands for, which `norm` divides by.
  std::int64_t period_;
  std::vector<Exact> roots_;
};

}  // namespace wefft::test
