// The declarations that can be copied into a kernel, as they are written.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <map>
#include <vector>

#include "codegen/extract/device_library.hpp"
#include "codegen/extract/tokens.hpp"

namespace wefft::extract {

/// A declaration in a namespace or a class, which is copied or left out as a whole; but a class's members are entries
/// of their own.
struct Entry {
  /// For a template, this is the `TemplateDecl`.
  const clang::Decl* declaration = nullptr;
  /// `int a, b;` is two entries with one statement.
  Span statement;
};

/// Returns the class, function or variable that a template declares, or else the declaration itself.
const clang::Decl& without_template(const clang::Decl& declaration);

class SourceIndex {
 public:
  SourceIndex(const clang::TranslationUnitDecl& unit, const Tokens& tokens, const DeviceLibrary& library);

  /// The entries are in the order of the source.
  const std::vector<Entry>& entries() const { return entries_; }

  /// Returns the entry of the declaration, or of the template that it instantiates. It is null for a local declaration
  /// and for one of the library.
  const Entry* find(const clang::Decl& declaration) const;

  /// The other entries that the same statement declares.
  std::vector<const Entry*> siblings(const Entry& entry) const;
  /// The entries that are written inside the class, at any depth.
  std::vector<const Entry*> members(const clang::RecordDecl& record) const;

 private:
  void add_members(const clang::DeclContext& scope);

  const Tokens& tokens_;
  const DeviceLibrary& library_;
  std::vector<Entry> entries_;
  llvm::DenseMap<clang::SourceLocation, std::size_t> by_name_location_;
  std::multimap<std::size_t, std::size_t> by_last_token_;
};

}  // namespace wefft::extract
