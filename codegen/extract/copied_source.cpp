#include "codegen/extract/copied_source.hpp"

#include <fmt/format.h>

namespace wefft::extract {
namespace {

class Cutter {
 public:
  Cutter(const SourceIndex& index, const Tokens& tokens) : index_(index), tokens_(tokens) {}

  /// Keeping a class drops its members, so call this for the class first.
  void keep(const Entry& entry) {
    const clang::Decl& declaration = *entry.declaration;
    keep_namespaces(declaration.getLexicalDeclContext());
    if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(&declaration); tag && !index_.siblings(entry).empty()) {
      keep(Span{tokens_.index_of(tag->getBeginLoc()), tokens_.index_of(tag->getEndLoc())});
      keep(Span{entry.statement.last, entry.statement.last});
    } else {
      keep_declarator(entry);
    }
    if (const auto* record = llvm::dyn_cast<clang::RecordDecl>(&without_template(declaration))) drop_members(*record);
  }

  void keep_namespaces(const clang::DeclContext* scope) {
    for (; scope != nullptr; scope = scope->getLexicalParent()) {
      const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope);
      if (space == nullptr) continue;
      // In `namespace a::b {`, both namespaces share one pair of braces.
      keep(tokens_.head_of(*space));
      excerpt_.try_emplace(tokens_.index_of(space->getRBraceLoc()));
    }
  }

  void redirect_global_qualifier(clang::SourceLocation at) {
    const auto kept = tokens_.has(at) ? excerpt_.find(tokens_.index_of(at)) : excerpt_.end();
    if (kept != excerpt_.end()) kept->second = fmt::format("{}::", kCopiedScope);
  }

  std::string print() const { return tokens_.print(excerpt_); }

 private:
  void keep(Span span) {
    for (std::size_t token = span.first; token <= span.last; ++token) excerpt_.try_emplace(token);
  }

  // In `struct A {...} a;`, this keeps `a` and leaves the body of `A` to that class's own entry.
  void keep_declarator(const Entry& entry) {
    for (const Entry* sibling : index_.siblings(entry)) {
      if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(sibling->declaration)) {
        keep(Span{sibling->statement.first, tokens_.index_of(tag->getBeginLoc())});
        keep(Span{tokens_.index_of(tag->getEndLoc()), entry.statement.last});
        return;
      }
    }
    keep(entry.statement);
  }

  void drop_members(const clang::RecordDecl& record) {
    for (const Entry* member : index_.members(record)) {
      excerpt_.erase(excerpt_.lower_bound(member->statement.first), excerpt_.upper_bound(member->statement.last));
    }
  }

  const SourceIndex& index_;
  const Tokens& tokens_;
  Excerpt excerpt_;
};

}  // namespace

std::string copy_source(const Dependencies& dependencies, const SourceIndex& index, const Tokens& tokens,
                        const DeviceLibrary& library) {
  Cutter cutter(index, tokens);
  for (const Entry* entry : dependencies.entries) cutter.keep(*entry);
  for (const clang::NamespaceDecl* space : dependencies.namespaces) cutter.keep_namespaces(space);
  for (const clang::SourceLocation at : dependencies.global_qualifiers) cutter.redirect_global_qualifier(at);

  // The library's names are declared again, so that the user's overloads and namespaces add to them and hide nothing.
  std::string text = "namespace std = ::std;\nnamespace wefft { namespace op = ::wefft::op; }";
  for (const std::string& name : dependencies.library_globals) {
    text += fmt::format("\nusing {}::{};", library.has("std::" + name) ? "std" : "", name);
  }
  return text + cutter.print();
}

}  // namespace wefft::extract
