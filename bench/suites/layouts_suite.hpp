// The suite `layouts`: what boxes, ghosts, orders, padding, cosines, spheres and halos cost.
#pragma once

#include <functional>
#include <string>

#include "bench/harness/row.hpp"
#include "wefft/context.hpp"

namespace wefft::bench {

/// All ranks share the context's GPU. Only rows with `filter` in their names are measured.
void run_layouts_suite(const Context& context, const std::string& filter, const std::function<void(Row)>& add);

}  // namespace wefft::bench
