// The user's operators as source, and the code through which a sweep's template calls them.
#pragma once

#include <string>

#include "codegen/source_text.hpp"
#include "codegen/sweep_shape.hpp"

namespace wefft {

/// Returns a namespace for each operator, with its declarations and its body. Errors there point into the user's text.
std::string users_code(const Apply& apply);

/// These write members of the sweep's struct. The functions must come after its maps.
void write_operator_constants(SourceText& out, const Sweep& sweep, const SweepShape& shape);
void write_operator_functions(SourceText& out, const Sweep& sweep);

}  // namespace wefft
