// Finds the operators among the declarations of a translation unit.
#pragma once

#include <vector>

#include "codegen/extract/reporter.hpp"
#include "codegen/extract/source_index.hpp"

namespace wefft::extract {

struct Marked {
  /// The operator is a function or a class.
  const clang::NamedDecl* declaration = nullptr;
  /// The place where the operator is first given to `operator_of`. If there is none, the operator is only checked.
  clang::SourceLocation request = {};
};

/// Reports each misplaced WEFFT_OPERATOR, and each argument of `operator_of` that lacks that mark.
std::vector<Marked> find_operators(const clang::ASTContext& context, const SourceIndex& index, Reporter& reporter);

}  // namespace wefft::extract
