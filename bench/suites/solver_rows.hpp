// The rows of the suite `pipelines` whose arrays are too large for a plan of cuFFT's to stand beside them.
#pragma once

#include <functional>

#include "bench/harness/row.hpp"
#include "wefft/context.hpp"

namespace wefft::bench {

/// Times a stage of Navier-Stokes on growing cubes, and a spectrum in shells, on one rank.
void run_solver_rows(const Context& alone, const std::string& filter, const std::function<void(Row)>& add);

}  // namespace wefft::bench
