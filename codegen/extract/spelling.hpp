// Names and text, as generated source and messages have them.
#pragma once

#include <clang/AST/Decl.h>

#include <string>
#include <string_view>

namespace wefft::extract {

/// Spells a name as code at global scope would write it, template arguments included, and without a leading `::`.
std::string spelling(const clang::NamedDecl& declaration);
std::string spelling(clang::QualType type, const clang::ASTContext& context);

/// Such as `std::complex::real`: without template arguments and inline namespaces, which differ between libraries.
std::string plain_name(const clang::NamedDecl& declaration);

/// Whether code at global scope can name it: it is not local, private or unnamed, and nor are its template arguments.
bool can_be_named(const clang::NamedDecl& declaration);

/// A string literal. Each line of `text` gets a line of its own.
std::string string_literal(std::string_view text);

}  // namespace wefft::extract
