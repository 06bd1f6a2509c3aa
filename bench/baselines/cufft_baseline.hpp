// cuFFT's undistributed transform, called as a capable user would call it.
#pragma once

#include <functional>

#include "wefft/context.hpp"
#include "wefft/problem.hpp"

namespace wefft::bench {

using Baseline = std::function<void(void* source, void* target, Stream stream)>;

/// The baseline is unscaled and out of place, on a context of one rank. Where one cuFFT plan cannot do it (over three
/// axes, skipped axes, the CPU), it is wefft's plan with the library engine. `work_bytes` gets the size of its work
/// area.
Baseline make_baseline(const Context& alone, const Problem& problem, Direction direction,
                       std::size_t* work_bytes = nullptr);

/// Whether the problem is a plain c2c, or an r2c of the last transformed axis, in whatever storage.
bool has_baseline(const Problem& problem);

/// What the baseline computes.
Problem undistributed(const Problem& problem);

}  // namespace wefft::bench
