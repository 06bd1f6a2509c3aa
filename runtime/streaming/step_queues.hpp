// Runs a host program's steps, with a thread for each GPU's uploads, one for its kernels and one for its downloads.
#pragma once

#include <functional>

#include "planner/ir/program.hpp"

namespace wefft {

/// `run` returns when its step is done. The first exception, of it or of `progress`, stops the others and is thrown.
void run_in_queues(const Program& program, const std::function<void(const Step&)>& run,
                   const std::function<void(double)>& progress);

}  // namespace wefft
