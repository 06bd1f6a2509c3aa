// What code in a kernel may not do. Each function returns the rule that is broken and its remedy, or an empty string.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>

#include <string>

namespace wefft::extract {

std::string objection_to(const clang::Stmt& statement);
std::string objection_to(const clang::Type& type);
/// This objects to having the declaration in a kernel's source.
std::string objection_to(const clang::Decl& declaration);

/// This objects to calling a function, or reading a variable, that would be copied.
std::string objection_to_using(const clang::NamedDecl& declaration);
/// This objects to a name that only the host's library has.
std::string objection_to_library_name(const clang::NamedDecl& declaration);

}  // namespace wefft::extract
