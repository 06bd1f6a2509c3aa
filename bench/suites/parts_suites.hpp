// The suites of exchanges in parts: what those save of memory, and what they hide of a link's time.
#pragma once

#include <functional>

#include "bench/harness/request.hpp"
#include "bench/harness/row.hpp"

namespace wefft::bench {

/// Times plans in place against the same with whole exchanges. A job has a rank for each process, and one process has
/// eight ranks. Collective.
void run_memory_suite(const Request& request, const std::function<void(Row)>& add);

/// Times plans with and without overlap on an emulated link, with eight ranks on one GPU.
void run_paced_suite(const Request& request, const std::function<void(Row)>& add);

}  // namespace wefft::bench
