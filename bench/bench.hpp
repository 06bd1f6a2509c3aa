// What `wefft bench` does.
#pragma once

#include <string>

#include "bench/harness/request.hpp"

namespace wefft::bench {

struct Outcome {
  /// No row's result was wrong.
  bool all_right = true;
  /// Trace events of one execution, if they were asked for, on the process that prints.
  std::string trace = {};
};

/// Collective.
Outcome run(const Request& request);

}  // namespace wefft::bench
