// Writes the text of an `Operator`, whose body calls the user's function.
#pragma once

#include <string>

#include "codegen/extract/signature.hpp"
#include "codegen/extract/tokens.hpp"

namespace wefft::extract {

/// `copied` is the result of `copy_source`.
Operator make_operator(const Signature& signature, const std::string& copied, const Tokens& tokens);

/// Declares the alias `wefft_type_<i>` for each parameter. For a structure it also asserts, at the user's line, that
/// the compiler of that `side` lays it out as Clang did.
std::string parameter_types(const Signature& signature, const Tokens& tokens, Side side);

/// Wraps the operator in a function as a plan would, with the types that the operator was written for.
std::string trial_kernel(const Operator& made, const Signature& signature);

}  // namespace wefft::extract
