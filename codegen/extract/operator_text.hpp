// An `Operator` whose body calls the user's function.
#pragma once

#include <string>

#include "codegen/extract/signature.hpp"
#include "codegen/extract/tokens.hpp"

namespace wefft::extract {

/// `copied` is the result of `copy_source`.
Operator make_operator(const Signature& signature, const std::string& copied, const Tokens& tokens);

/// The operator in a function like the one that a plan puts it in, for the types that it was written for.
std::string trial_kernel(const Operator& made, const Signature& signature);

}  // namespace wefft::extract
