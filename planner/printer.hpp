// A program as text for people, and as a graph for Graphviz.
#pragma once

#include <string>

#include "planner/planner.hpp"

namespace wefft {

/// Pseudocode, with the choices behind it and its costs.
std::string to_pseudocode(const Blueprint& blueprint, const Program& program);

std::string to_graphviz(const Program& program);

}  // namespace wefft
