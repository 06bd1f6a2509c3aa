// Spells names and text for generated source and for messages.
#pragma once

#include <clang/AST/Decl.h>

#include <string>
#include <string_view>

namespace wefft::extract {

/// Spells a name as code at global scope would write it, template arguments included, and without a leading `::`.
std::string spelling(const clang::NamedDecl& declaration);
std::string spelling(clang::QualType type, const clang::ASTContext& context);

/// Returns a name such as `std::complex::real`. It has no template arguments and no inline namespaces, since those
/// differ between libraries.
std::string plain_name(const clang::NamedDecl& declaration);

/// Whether code at global scope can name the declaration: neither it nor a template argument is local, private or
/// unnamed.
bool can_be_named(const clang::NamedDecl& declaration);

/// Writes `text` as a C++ string literal, with a line of source for each of its lines.
std::string string_literal(std::string_view text);

}  // namespace wefft::extract
