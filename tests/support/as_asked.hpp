// Trials find the points through a plan's layouts, so these hold the layouts themselves to the problem.
#pragma once

#include <vector>

#include "wefft/layout.hpp"

namespace wefft::test {

/// `layouts` and the problem's lists are those of all ranks, for the array that `direction` reads.
void expect_layouts_as_asked(const Problem& problem, Direction direction, const std::vector<Layout>& layouts);

void expect_boxes_tile(const std::vector<Box>& boxes, const std::vector<std::int64_t>& shape);

}  // namespace wefft::test
