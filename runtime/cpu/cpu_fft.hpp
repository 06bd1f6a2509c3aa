// kissfft, standing in for cuFFT.
#pragma once

#include <cstddef>

#include "planner/ir/program.hpp"

namespace wefft {

/// `source` and `target` point to the step's pieces. As with cuFFT, a c2r destroys its source.
void run_cpu_fft(const LibraryStep& step, Precision precision, std::byte* source, std::byte* target);

}  // namespace wefft
