// The user's operators as source, and the code through which a sweep's template calls them.
#pragma once

#include <string>
#include <vector>

#include "codegen/sweep_shape.hpp"

namespace wefft {

/// A namespace for each operator, with its declarations and its body. Errors in those point into the user's text.
std::string users_code(const Apply& apply);

/// These are lines of the sweep's struct. The functions come after its maps.
std::vector<std::string> operator_constants(const Sweep& sweep, const SweepShape& shape);
std::vector<std::string> operator_functions(const Sweep& sweep);

/// Its member of the arguments and, if it has a value at each point, the function that finds that.
std::string member_name(const PortMap& port);
/// The member of one that has none.
std::string plain_member(const PortMap& port);

}  // namespace wefft
