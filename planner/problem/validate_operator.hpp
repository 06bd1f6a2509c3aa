// The rules for one operator and its ports.
#pragma once

#include "wefft/problem.hpp"

namespace wefft {

/// Throws `BadRequest` with a text that continues a sentence about the operator.
void validate_operator(const Problem& problem, const Operator& user);

/// Names go into source and file names. `what` is the subject of the message.
void require_identifier(const std::string& name, std::string_view what);

}  // namespace wefft
