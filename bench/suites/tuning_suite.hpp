// What the tuner gains, measured again after it has finished.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "bench/harness/row.hpp"
#include "wefft/context.hpp"

namespace wefft::bench {

/// Tunes each problem whose name has `filter`, with all ranks on the context's GPU and a cold kernel cache. It saves
/// nothing. A row's times are of a forward and a backward transform.
void run_tuning_suite(const Context& context, const std::string& filter, std::chrono::duration<double> budget,
                      const std::function<void(Row)>& add);

}  // namespace wefft::bench
