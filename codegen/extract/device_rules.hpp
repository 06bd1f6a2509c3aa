// What code in a kernel may not do. Each function returns the rule that is broken and its remedy, or an empty string.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>

#include <string>

namespace wefft::extract {

std::string objection_to(const clang::Stmt& statement);
std::string objection_to(const clang::Type& type);
/// Checks that a kernel's source may contain the declaration.
std::string objection_to(const clang::Decl& declaration);

/// Checks that a kernel may call this function, or read this variable, of the user's source.
std::string objection_to_using(const clang::NamedDecl& declaration);
/// Explains that only the host's library has this name. The result is never empty.
std::string objection_to_library_name(const clang::NamedDecl& declaration);

}  // namespace wefft::extract
