// What is read from an operator's text before a compiler sees it.
#pragma once

#include <string>
#include <vector>

#include "wefft/pipeline.hpp"

namespace wefft {

/// Throws `BadRequest` for what compilers take in silence or answer with pages: a literal index beyond one of the
/// body's arrays, and an `#include`.
void check_text(const Operator& user, int axes);

/// Gives a line for each place where the body seems to write a port in a way that its role does not allow. A local
/// variable may hide the port, so these only explain a compiler's errors.
std::string advice_on_writes(const Operator& user);

/// The names that the operator defines as macros.
std::vector<std::string> macros_of(const Operator& user);

}  // namespace wefft
