// A program as text for people, and as a graph for Graphviz.
#pragma once

#include <string>

#include "planner/planner.hpp"

namespace wefft {

/// Gives the step's label, and which chunk it is.
std::string title_of(const Step& step);

/// Returns "rank 3" or "ranks 1 2 3". A long list is cut short in the middle.
std::string rank_list(const std::vector<int>& ranks);

/// The program as pseudocode, with the choices behind it and its costs.
std::string to_pseudocode(const Blueprint& blueprint, const Program& program);

std::string to_graphviz(const Program& program);

}  // namespace wefft
