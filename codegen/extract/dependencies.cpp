#include "codegen/extract/dependencies.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>

#include <deque>

#include "codegen/extract/device_rules.hpp"
#include "codegen/extract/references.hpp"
#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

// Whether the member decides its class's layout, or how that is copied or destroyed. Other members are copied only if
// they are used, so a struct of parameters can have functions for the host.
bool is_essential(const clang::Decl& member) {
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&member)) {
    return constructor->isCopyOrMoveConstructor();
  }
  if (const auto* inherited = llvm::dyn_cast<clang::UsingDecl>(&member)) {
    return inherited->getDeclName().getNameKind() == clang::DeclarationName::CXXConstructorName;
  }
  return llvm::isa<clang::FieldDecl, clang::CXXDestructorDecl, clang::UnresolvedUsingValueDecl,
                   clang::UnresolvedUsingTypenameDecl>(member);
}

const clang::Decl* primary_template(const clang::Decl& declaration) {
  if (const auto* record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&declaration)) {
    return record->getSpecializedTemplate();
  }
  if (const auto* variable = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&declaration)) {
    return variable->getSpecializedTemplate();
  }
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
  return function != nullptr ? function->getPrimaryTemplate() : nullptr;
}

class DependencyFinder {
 public:
  DependencyFinder(const SourceIndex& index, const DeviceLibrary& library, Reporter& reporter)
      : index_(index), library_(library), reporter_(reporter) {}

  Dependencies find(const std::vector<const clang::NamedDecl*>& roots) && {
    for (const clang::NamedDecl* root : roots) follow({root, root, root->getLocation()}, nullptr);
    while (!queue_.empty()) {
      for (; !queue_.empty(); queue_.pop_front()) examine(*queue_.front());
      add_unnamed_entries();
      if (queue_.empty()) settle_open_names();
    }
    return std::move(found_);
  }

 private:
  /// Says which declaration needs another, and where. There is no location for a member or a redeclaration.
  struct Cause {
    const clang::Decl* user = nullptr;
    clang::SourceLocation at = {};
  };

  void need(const clang::Decl* declaration, Cause cause) {
    if (declaration == nullptr || library_.stands_in_for(*declaration)) return;
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(declaration)) {
      // The copied text always declares `wefft`. Copying its first opening would bring the library's `op` too.
      if (plain_name(*space) != "wefft") found_.namespaces.insert(space->getCanonicalDecl());
    } else if (causes_.try_emplace(declaration, cause).second) {
      queue_.push_back(declaration);
    }
  }

  // Checks a class of which the kernel makes objects, and needs its essential members. This is not done for a class
  // that is only the scope of a constant or a static function.
  void need_objects_of(const clang::Decl& declaration) {
    const auto* declared = llvm::dyn_cast<clang::CXXRecordDecl>(&without_template(declaration));
    const clang::CXXRecordDecl* record = declared != nullptr ? declared->getDefinition() : nullptr;
    if (record == nullptr || !with_objects_.insert(record).second) return;
    const Cause part{&declaration};
    if (const std::string objection = objection_to(*record); !objection.empty()) {
      report(objection, {&declaration, record->getLocation()});
    }
    for (const clang::Decl* member : record->decls()) {
      if (is_essential(*member)) need(member, part);
    }
    if (const clang::CXXRecordDecl* pattern = record->getTemplateInstantiationPattern()) {
      need(pattern, part);
      need_objects_of(*pattern);
    }
  }

  void examine(const clang::Decl& declaration) {
    const Cause part{&declaration};
    for (const clang::Decl* other : declaration.redecls()) need(other, part);
    need(primary_template(declaration), part);
    for (const clang::DeclContext* scope : {declaration.getDeclContext(), declaration.getLexicalDeclContext()}) {
      if (const auto* owner = llvm::dyn_cast<clang::TagDecl>(scope)) need(owner, part);
    }
    const auto* member = llvm::dyn_cast<clang::NamedDecl>(&declaration);
    if (member != nullptr && member->isCXXInstanceMember())
      need_objects_of(*llvm::cast<clang::Decl>(member->getDeclContext()));
    if (const Entry* entry = index_.find(declaration)) add_entry(*entry, part);

    References references = references_of(declaration, library_);
    for (const Objection& objection : references.objections) report(objection.message, {&declaration, objection.at});
    for (const Reference& reference : references.resolved) follow(reference, &declaration);
    for (OpenName& name : references.open) open_names_.emplace_back(std::move(name), &declaration);
    for (const clang::DeclarationName& name : references.probed_members) probed_members_.emplace(name, &declaration);
    llvm::append_range(found_.global_qualifiers, references.global_qualifiers);
  }

  void add_entry(const Entry& entry, Cause cause) {
    if (!found_.entries.insert(&entry).second) return;
    need(entry.declaration, cause);
    // A named type can be copied alone from `struct A {} a;`. Any other entry needs all that its statement declares.
    const auto* tag = llvm::dyn_cast<clang::TagDecl>(entry.declaration);
    if (tag != nullptr && tag->getIdentifier() != nullptr) return;
    for (const Entry* sibling : index_.siblings(entry)) need(sibling->declaration, cause);
  }

  void follow(const Reference& reference, const clang::Decl* user) {
    const Cause cause{user, reference.at};
    if (library_.stands_in_for(*reference.found)) return take_from_library(*reference.found, cause);
    if (const auto* shadow = llvm::dyn_cast<clang::UsingShadowDecl>(reference.found)) {
      need(shadow->getIntroducer(), cause);
    }
    const clang::NamedDecl& target = *reference.target;
    if (library_.stands_in_for(target)) return take_from_library(target, cause);
    if (const std::string objection = objection_to_using(target); !objection.empty()) return report(objection, cause);
    if (const auto* binding = llvm::dyn_cast<clang::BindingDecl>(&target)) {
      return follow({binding->getDecomposedDecl(), binding->getDecomposedDecl(), reference.at}, user);
    }
    if (reference.is_probe) probed_templates_.emplace(target.getCanonicalDecl(), user);
    // A local variable is examined with its function. A generic lambda's instantiations are not.
    if (!llvm::isa<clang::VarDecl>(target) || target.getParentFunctionOrMethod() == nullptr) need(&target, cause);
    if (!reference.is_scope) need_objects_of(target);
  }

  void take_from_library(const clang::NamedDecl& declaration, Cause cause) {
    if (!library_.has(declaration)) {
      // If a member's whole class is missing, the message names the class.
      const auto* owner = llvm::dyn_cast<clang::RecordDecl>(declaration.getDeclContext());
      return report(objection_to_library_name(owner != nullptr && !library_.has(*owner) ? *owner : declaration), cause);
    }
    const std::string name = plain_name(declaration);
    if (name.find("::") == std::string::npos && !name.starts_with("__") && name != "std") {
      found_.library_globals.insert(name);
    }
  }

  bool is_available(const clang::NamedDecl& declaration) const {
    if (library_.stands_in_for(declaration)) return library_.has(declaration);
    const Entry* entry = index_.find(declaration);
    return entry == nullptr || found_.entries.contains(entry);
  }

  void settle_open_names() {
    for (const auto& [name, user] : std::exchange(open_names_, {})) {
      if (name.candidates.empty()) continue;
      const auto available = llvm::find_if(name.candidates, [&](const auto* one) { return is_available(*one); });
      const clang::NamedDecl* chosen = available != name.candidates.end() ? *available : name.candidates.front();
      follow({chosen->getUnderlyingDecl(), chosen, name.at}, user);
    }
  }

  // Whether any opening of the namespace holds something that is needed.
  bool is_in_use(const clang::DeclContext& scope) const {
    if (scope.getRedeclContext()->isTranslationUnit()) return true;
    return llvm::any_of(found_.entries,
                        [&](const Entry* entry) { return scope.Encloses(entry->declaration->getDeclContext()); });
  }

  bool has_effect(const clang::UsingDirectiveDecl& directive) const {
    const clang::NamespaceDecl& nominated = *directive.getNominatedNamespace();
    const bool exists = library_.has(nominated) || (!library_.stands_in_for(nominated) && is_in_use(nominated));
    return exists && is_in_use(*directive.getDeclContext());
  }

  // Adds the declarations that change the meaning of other code, although that never names them.
  void add_unnamed_entries() {
    for (const Entry& entry : index_.entries()) {
      const clang::Decl* declaration = entry.declaration;
      if (const auto* directive = llvm::dyn_cast<clang::UsingDirectiveDecl>(declaration)) {
        if (has_effect(*directive)) need(directive, {});
      } else if (const auto* guide = llvm::dyn_cast<clang::CXXDeductionGuideDecl>(&without_template(*declaration))) {
        if (found_.entries.contains(index_.find(*guide->getDeducedTemplate()))) need(declaration, {});
      } else if (const clang::Decl* primary = primary_template(*declaration)) {
        const auto probe = probed_templates_.find(primary->getCanonicalDecl());
        if (probe != probed_templates_.end()) need(declaration, {probe->second});
      } else if (const auto* owner = llvm::dyn_cast<clang::RecordDecl>(declaration->getDeclContext())) {
        const auto* member = llvm::dyn_cast<clang::NamedDecl>(declaration);
        const auto probe = member != nullptr ? probed_members_.find(member->getDeclName()) : probed_members_.end();
        if (probe != probed_members_.end() && found_.entries.contains(index_.find(*owner))) {
          need(declaration, {probe->second});
        }
      }
    }
  }

  void report(const std::string& message, Cause cause) {
    reporter_.error(cause.at, message);
    for (const clang::Decl* used = cause.user; used != nullptr; used = cause.user) {
      cause = causes_.lookup(used);
      const auto* named = llvm::dyn_cast<clang::NamedDecl>(used);
      if (cause.at.isInvalid() || named == nullptr) continue;
      reporter_.note(cause.at, cause.user != nullptr ? fmt::format("'{}' is used here", spelling(*named))
                                                     : fmt::format("in the operator '{}'", spelling(*named)));
    }
  }

  const SourceIndex& index_;
  const DeviceLibrary& library_;
  Reporter& reporter_;
  Dependencies found_;
  llvm::DenseMap<const clang::Decl*, Cause> causes_;
  std::deque<const clang::Decl*> queue_;
  std::set<const clang::CXXRecordDecl*> with_objects_;
  // Each open name is kept with the declaration that has it.
  std::vector<std::pair<OpenName, const clang::Decl*>> open_names_;
  std::map<clang::DeclarationName, const clang::Decl*> probed_members_;
  std::map<const clang::Decl*, const clang::Decl*> probed_templates_;
};

}  // namespace

Dependencies find_dependencies(const std::vector<const clang::NamedDecl*>& roots, const SourceIndex& index,
                               const DeviceLibrary& library, Reporter& reporter) {
  return DependencyFinder(index, library, reporter).find(roots);
}

}  // namespace wefft::extract
