// The error of both engines against a long double transform, length by length.
#pragma once

#include <vector>

#include "bench/harness/row.hpp"
#include "bench/suites/suites.hpp"

namespace wefft::bench {

/// A few contiguous lines of each length, in each precision.
std::vector<Case> accuracy_suite();

/// The generated engine's row for one of those cases, with `length` and cuFFT's `baseline_error`.
Row measure_accuracy(const Context& alone, const Case& one);

}  // namespace wefft::bench
