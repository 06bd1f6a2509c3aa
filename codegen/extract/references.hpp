// Finds the names that one declaration mentions.
#pragma once

#include <clang/AST/Decl.h>

#include <string>
#include <vector>

#include "codegen/extract/device_library.hpp"

namespace wefft::extract {

struct Reference {
  const clang::NamedDecl* target = nullptr;
  /// Name lookup found either the target itself, or a using-declaration's shadow of it.
  const clang::NamedDecl* found = nullptr;
  clang::SourceLocation at;
  /// The reference is in a concept or a constraint, whose instantiations Clang does not keep.
  bool is_probe = false;
  /// The reference names a class before `::`, which needs none of its data.
  bool is_scope = false;
};

/// A name that a template or a using-declaration leaves unresolved. It must be declared, but any candidate will do.
struct OpenName {
  std::vector<const clang::NamedDecl*> candidates;
  clang::SourceLocation at;
};

struct Objection {
  std::string message;
  clang::SourceLocation at;
};

struct References {
  std::vector<Reference> resolved;
  std::vector<OpenName> open;
  /// The names of the members that constraints look for in a template's arguments.
  std::vector<clang::DeclarationName> probed_members;
  /// The place of each leading `::`.
  std::vector<clang::SourceLocation> global_qualifiers;
  std::vector<Objection> objections;
};

/// Includes the references that the compiler adds, such as constructor calls. For a class, it leaves out those of the
/// members.
References references_of(const clang::Decl& declaration, const DeviceLibrary& library);

}  // namespace wefft::extract
