// Which declarations of a translation unit are operators.
#pragma once

#include <vector>

#include "codegen/extract/reporter.hpp"
#include "codegen/extract/source_index.hpp"

namespace wefft::extract {

struct Marked {
  /// A function or a class.
  const clang::NamedDecl* declaration = nullptr;
  /// Where it is first given to `operator_of`. Invalid if it never is, and then it is only checked.
  clang::SourceLocation request = {};
};

/// Reports marks in the wrong place, and what `operator_of` is given without one.
std::vector<Marked> find_operators(const clang::ASTContext& context, const SourceIndex& index, Reporter& reporter);

}  // namespace wefft::extract
