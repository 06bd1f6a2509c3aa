// The transform by its definition, axis by axis in long double. It shares no code with the library.
#pragma once

#include "tests/support/field.hpp"
#include "wefft/problem.hpp"

namespace wefft::test {

/// What NumPy and SciPy give, for a half spectrum that is not Hermitian too. Zeros cost nothing, so a very long axis
/// is affordable where few of its planes have data. A sphere must have the lists of all ranks.
Field reference_dft(const Problem& problem, Direction direction, Field field);

}  // namespace wefft::test
