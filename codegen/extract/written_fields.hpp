// Explains one of Clang's own errors in an operator.
#pragma once

#include <clang/AST/ASTContext.h>

#include "codegen/extract/reporter.hpp"

namespace wefft::extract {

/// Adds a note wherever a function assigns to an argument that is a `Field` or a `BatchField`.
void note_written_fields(clang::ASTContext& context, Reporter& reporter);

}  // namespace wefft::extract
