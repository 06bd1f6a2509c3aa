// The suite `host`: arrays in the host's memory, against the rate of the link.
#pragma once

#include <functional>
#include <string>

#include "bench/harness/row.hpp"
#include "wefft/context.hpp"

namespace wefft::bench {

void run_host_suite(const Context& context, const std::string& filter, const std::function<void(Row)>& add);

}  // namespace wefft::bench
