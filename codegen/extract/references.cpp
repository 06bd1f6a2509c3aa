#include "codegen/extract/references.hpp"

#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/SaveAndRestore.h>

#include "codegen/extract/device_rules.hpp"
#include "codegen/extract/source_index.hpp"

namespace wefft::extract {
namespace {

// NOLINTBEGIN(readability-identifier-naming): Clang names the hooks
class ReferenceFinder : public clang::RecursiveASTVisitor<ReferenceFinder> {
  using Base = clang::RecursiveASTVisitor<ReferenceFinder>;

 public:
  ReferenceFinder(const clang::Decl& root, const DeviceLibrary& library)
      : root_(const_cast<clang::Decl&>(root)), library_(library), here_(root.getLocation()) {}

  References find() && {
    is_probe_ = llvm::isa<clang::ConceptDecl>(root_);
    TraverseDecl(&root_);
    here_ = root_.getLocation();
    traverse_instantiation();
    is_probe_ = true;
    if (auto* pattern = llvm::dyn_cast<clang::TemplateDecl>(&root_)) {
      for (clang::NamedDecl* parameter : *pattern->getTemplateParameters()) TraverseDecl(parameter);
      TraverseStmt(pattern->getTemplateParameters()->getRequiresClause());
    }
    if (clang::FunctionDecl* function = root_.getAsFunction()) TraverseStmt(function->getTrailingRequiresClause());
    return std::move(found_);
  }

  static bool shouldVisitImplicitCode() { return true; }

  bool TraverseDecl(clang::Decl* declaration) {
    if (declaration == nullptr || is_member_of_root(*declaration)) return true;
    move_to(declaration->getLocation());
    // If the root is a class, the caller checks it, and only if the kernel makes objects of it.
    if (!llvm::isa<clang::RecordDecl>(declaration) || declaration != &without_template(root_)) {
      object(objection_to(*declaration));
    }
    return Base::TraverseDecl(declaration);
  }

  bool TraverseTypeLoc(clang::TypeLoc type) {
    if (type.isNull()) return true;
    const auto specialization = type.getAs<clang::TemplateSpecializationTypeLoc>();
    move_to(specialization.isNull() ? type.getBeginLoc() : specialization.getTemplateNameLoc());
    return Base::TraverseTypeLoc(type);
  }

  bool TraverseNestedNameSpecifierLoc(clang::NestedNameSpecifierLoc qualifier) {
    if (!qualifier) return true;
    const clang::NestedNameSpecifier& last = *qualifier.getNestedNameSpecifier();
    move_to(qualifier.getLocalBeginLoc());
    if (last.getKind() == clang::NestedNameSpecifier::Global) found_.global_qualifiers.push_back(here_);
    use_if_written(last.getAsNamespace());
    use(last.getAsNamespaceAlias());
    const auto* scope = llvm::dyn_cast_or_null<clang::RecordType>(last.getAsType());
    if (scope == nullptr || library_.stands_in_for(*scope->getDecl()))
      return Base::TraverseNestedNameSpecifierLoc(qualifier);
    found_.resolved.push_back({.target = scope->getDecl(), .found = scope->getDecl(), .at = here_, .is_scope = true});
    return TraverseNestedNameSpecifierLoc(qualifier.getPrefix());
  }

  bool TraverseTemplateName(clang::TemplateName name) {
    use_if_written(name.getAsTemplateDecl(), name.getAsUsingShadowDecl());
    return Base::TraverseTemplateName(name);
  }

  bool TraverseTemplateArgument(const clang::TemplateArgument& argument) {
    if (argument.getKind() == clang::TemplateArgument::Declaration) use(argument.getAsDecl());
    if (argument.getKind() == clang::TemplateArgument::Integral) TraverseType(argument.getIntegralType());
    return Base::TraverseTemplateArgument(argument);
  }

  bool TraverseRequiresExpr(clang::RequiresExpr* requirements) {
    const llvm::SaveAndRestore probing(is_probe_, true);
    return Base::TraverseRequiresExpr(requirements);
  }

  // The argument of `1.0i` is a long double, but only until it is compiled.
  bool TraverseUserDefinedLiteral(clang::UserDefinedLiteral* literal) { return TraverseStmt(literal->getCallee()); }

  bool TraverseCXXDefaultArgExpr(clang::CXXDefaultArgExpr* argument) {
    return library_.stands_in_for(*argument->getParam()) || TraverseStmt(argument->getExpr());
  }

  bool VisitStmt(clang::Stmt* statement) {
    const auto* expression = llvm::dyn_cast<clang::Expr>(statement);
    move_to(expression != nullptr ? expression->getExprLoc() : statement->getBeginLoc());
    return object(objection_to(*statement));
  }
  bool VisitDeclRefExpr(clang::DeclRefExpr* name) { return use(name->getDecl(), name->getFoundDecl()); }
  bool VisitMemberExpr(clang::MemberExpr* name) { return use(name->getMemberDecl(), name->getFoundDecl().getDecl()); }
  bool VisitCXXConstructExpr(clang::CXXConstructExpr* call) { return use(call->getConstructor()); }
  bool VisitCXXInheritedCtorInitExpr(clang::CXXInheritedCtorInitExpr* call) { return use(call->getConstructor()); }
  bool VisitConceptSpecializationExpr(clang::ConceptSpecializationExpr* check) {
    return use(check->getNamedConcept(), check->getFoundDecl());
  }
  bool VisitCXXDependentScopeMemberExpr(clang::CXXDependentScopeMemberExpr* name) { return probe(name->getMember()); }
  bool VisitDependentScopeDeclRefExpr(clang::DependentScopeDeclRefExpr* name) { return probe(name->getDeclName()); }

  bool VisitOverloadExpr(clang::OverloadExpr* name) {
    const auto* lookup = llvm::dyn_cast<clang::UnresolvedLookupExpr>(name);
    if (is_probe_ && name->getName().isIdentifier()) {
      for (const clang::NamedDecl* candidate : name->decls()) {
        if (!library_.stands_in_for(*candidate)) use(candidate->getUnderlyingDecl(), candidate);
      }
    }
    // A call that waits for its arguments' types needs no declaration until it is instantiated.
    if (lookup == nullptr || !lookup->requiresADL() || name->hasExplicitTemplateArgs()) {
      found_.open.push_back({{name->decls_begin(), name->decls_end()}, here_});
    }
    return true;
  }

  bool VisitType(clang::Type* type) { return object(objection_to(*type)); }
  bool VisitTypedefType(clang::TypedefType* type) { return use_if_written(type->getDecl()); }
  bool VisitDependentNameType(clang::DependentNameType* type) { return probe(type->getIdentifier()); }
  bool VisitAutoType(clang::AutoType* type) { return use_if_written(type->getTypeConstraintConcept()); }
  bool VisitUsingType(clang::UsingType* type) {
    return use_if_written(type->getFoundDecl()->getTargetDecl(), type->getFoundDecl());
  }
  bool VisitTagType(clang::TagType* type) {
    use_if_written(type->getDecl());
    const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(type->getDecl());
    return instance == nullptr || TraverseTemplateArguments(instance->getTemplateArgs().asArray());
  }
  bool VisitTemplateSpecializationType(clang::TemplateSpecializationType* type) {
    if (type->isTypeAlias()) return TraverseType(type->getAliasedType());
    const clang::TagDecl* instance = type->getAsTagDecl();
    return instance == nullptr || library_.stands_in_for(*instance) || use(instance);
  }

  bool VisitUsingDirectiveDecl(clang::UsingDirectiveDecl* directive) {
    return use(directive->getNominatedNamespaceAsWritten());
  }
  bool VisitNamespaceAliasDecl(clang::NamespaceAliasDecl* alias) { return use(alias->getAliasedNamespace()); }
  bool VisitUsingEnumDecl(clang::UsingEnumDecl* declaration) { return use(declaration->getEnumDecl()); }
  bool VisitUsingDecl(clang::UsingDecl* declaration) {
    if (declaration->getDeclName().getNameKind() == clang::DeclarationName::CXXConstructorName) return true;
    OpenName& name = found_.open.emplace_back(OpenName{{}, here_});
    for (const clang::UsingShadowDecl* shadow : declaration->shadows()) {
      name.candidates.push_back(shadow->getTargetDecl());
    }
    return true;
  }

 private:
  bool is_member_of_root(const clang::Decl& declaration) const {
    const auto* record = llvm::dyn_cast<clang::RecordDecl>(&without_template(root_));
    return record != nullptr && declaration.getLexicalDeclContext() == record && !declaration.isTemplateParameter();
  }

  // Visits the parts of an instantiation that Clang's visitor leaves out because they are not in the source.
  void traverse_instantiation() {
    if (auto* record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&root_)) {
      TraverseTemplateArguments(record->getTemplateArgs().asArray());
      if (!record->hasDefinition()) return;
      for (const clang::CXXBaseSpecifier& base : record->bases()) TraverseType(base.getType());
    } else if (auto* variable = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&root_)) {
      TraverseTemplateArguments(variable->getTemplateArgs().asArray());
      TraverseType(variable->getType());
      TraverseStmt(variable->getInit());
    } else if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(&root_)) {
      const clang::TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
      if (arguments != nullptr) TraverseTemplateArguments(arguments->asArray());
    }
  }

  void move_to(clang::SourceLocation at) {
    if (at.isValid()) here_ = at;
  }

  bool object(std::string message) {
    if (!message.empty()) found_.objections.push_back({std::move(message), here_});
    return true;
  }

  bool probe(clang::DeclarationName member) {
    if (is_probe_) found_.probed_members.push_back(member);
    return true;
  }

  bool use(const clang::NamedDecl* target, const clang::NamedDecl* found = nullptr) {
    if (target == nullptr || target->isTemplateParameter()) return true;
    const bool is_shadow = llvm::isa_and_nonnull<clang::UsingShadowDecl>(found);
    found_.resolved.push_back({target, is_shadow ? found : target, here_, is_probe_});
    return true;
  }

  // A name of the library counts only where the source spells it. Deduced types also refer to inner names of the
  // host's library, which the copied text does not have.
  bool use_if_written(const clang::NamedDecl* target, const clang::NamedDecl* found = nullptr) {
    if (target == nullptr) return true;
    if (library_.stands_in_for(found != nullptr ? *found : *target)) {
      const clang::ASTContext& context = root_.getASTContext();
      const clang::SourceManager& sources = context.getSourceManager();
      llvm::SmallString<32> buffer;
      const llvm::StringRef written =
          clang::Lexer::getSpelling(sources.getSpellingLoc(here_), buffer, sources, context.getLangOpts());
      const auto file_of = [&](clang::SourceLocation at) { return sources.getFileID(sources.getExpansionLoc(at)); };
      if (written != target->getNameAsString() || file_of(here_) != file_of(root_.getLocation())) return true;
    }
    return use(target, found);
  }

  clang::Decl& root_;
  const DeviceLibrary& library_;
  clang::SourceLocation here_;
  bool is_probe_ = false;
  References found_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

References references_of(const clang::Decl& declaration, const DeviceLibrary& library) {
  return ReferenceFinder(declaration, library).find();
}

}  // namespace wefft::extract
