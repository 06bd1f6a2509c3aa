#include "codegen/extract/source_index.hpp"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

namespace wefft::extract {
namespace {

bool is_entry(const clang::Decl& declaration) {
  if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&declaration)) {
    return instance->isExplicitSpecialization();
  }
  if (const auto* instance = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&declaration)) {
    return instance->isExplicitSpecialization();
  }
  if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(&declaration)) {
    return tag->isThisDeclarationADefinition() || tag->isFreeStanding();
  }
  if (llvm::isa<clang::BindingDecl>(declaration)) return false;
  return llvm::isa<clang::NamedDecl, clang::StaticAssertDecl>(declaration);
}

}  // namespace

const clang::Decl& without_template(const clang::Decl& declaration) {
  const auto* pattern = llvm::dyn_cast<clang::TemplateDecl>(&declaration);
  return pattern != nullptr && pattern->getTemplatedDecl() != nullptr ? *pattern->getTemplatedDecl() : declaration;
}

SourceIndex::SourceIndex(const clang::TranslationUnitDecl& unit, const Tokens& tokens, const DeviceLibrary& library)
    : tokens_(tokens), library_(library) {
  add_members(unit);
}

void SourceIndex::add_members(const clang::DeclContext& scope) {
  for (const clang::Decl* member : scope.decls()) {
    if (const auto* befriended = llvm::dyn_cast<clang::FriendDecl>(member)) {
      member = befriended->getFriendDecl();
      // A class's friendship needs nothing else, so it stays in the text.
      if (member == nullptr || member->getAsFunction() == nullptr) continue;
    }
    if (member->isImplicit() || library_.stands_in_for(*member)) continue;
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(member)) {
      add_members(*llvm::cast<clang::DeclContext>(member));
    } else if (is_entry(*member) && tokens_.has(member->getLocation())) {
      const Span statement = tokens_.statement_of(*member);
      by_name_location_.try_emplace(member->getLocation(), entries_.size());
      by_last_token_.emplace(statement.last, entries_.size());
      entries_.push_back({member, statement});
      if (const auto* record = llvm::dyn_cast<clang::RecordDecl>(&without_template(*member))) add_members(*record);
    }
  }
}

// An instantiation has the location of its pattern. That holds for aliases too, which have no other link to it.
const Entry* SourceIndex::find(const clang::Decl& declaration) const {
  const auto found = by_name_location_.find(declaration.getLocation());
  return found == by_name_location_.end() ? nullptr : &entries_[found->second];
}

std::vector<const Entry*> SourceIndex::siblings(const Entry& entry) const {
  std::vector<const Entry*> others;
  for (const auto& [last, index] : llvm::make_range(by_last_token_.equal_range(entry.statement.last))) {
    if (&entries_[index] != &entry) others.push_back(&entries_[index]);
  }
  return others;
}

std::vector<const Entry*> SourceIndex::members(const clang::RecordDecl& record) const {
  std::vector<const Entry*> inside;
  if (!record.isThisDeclarationADefinition()) return inside;
  const auto first = by_last_token_.upper_bound(tokens_.index_of(record.getBraceRange().getBegin()));
  const auto end = by_last_token_.lower_bound(tokens_.index_of(record.getBraceRange().getEnd()));
  for (const auto& [last, index] : llvm::make_range(first, end)) inside.push_back(&entries_[index]);
  return inside;
}

}  // namespace wefft::extract
