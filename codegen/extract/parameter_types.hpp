// The types of an operator's parameters, which the host's compiler and the kernel's must lay out as Clang did.
#pragma once

#include <string>

#include "codegen/extract/signature.hpp"
#include "codegen/extract/tokens.hpp"

namespace wefft::extract {

/// Declares the alias `wefft_type_<i>` for each parameter, and asserts the layout of each structure, at the user's
/// line.
std::string parameter_types(const Signature& signature, const Tokens& tokens, Side side);

}  // namespace wefft::extract
