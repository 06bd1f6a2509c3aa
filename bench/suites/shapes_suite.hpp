// The suite `shapes`: the kinds of problem that users bring, each as a group of cases.
#pragma once

#include <vector>

#include "bench/suites/suites.hpp"

namespace wefft::bench {

std::vector<Case> shapes_suite();

}  // namespace wefft::bench
