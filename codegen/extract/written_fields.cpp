#include "codegen/extract/written_fields.hpp"

#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include "codegen/extract/argument_types.hpp"

namespace wefft::extract {
namespace {

// Clang keeps no tree for an assignment that it refuses, so this reads the tokens behind the name.
bool is_assigned_to(const clang::DeclRefExpr& use, const clang::ASTContext& context) {
  namespace tok = clang::tok;
  clang::SourceLocation at = use.getEndLoc();
  int depth = 0;
  while (const auto next = clang::Lexer::findNextToken(at, context.getSourceManager(), context.getLangOpts())) {
    if (next->is(tok::eof) || (depth == 0 && next->isNot(tok::l_square)))
      return next->isOneOf(tok::equal, tok::plusequal, tok::minusequal, tok::starequal, tok::slashequal);
    depth += next->is(tok::l_square) ? 1 : next->is(tok::r_square) ? -1 : 0;
    at = next->getLocation();
  }
  return false;
}

void note_in(const clang::Stmt* statement, const clang::ASTContext& context, Reporter& reporter) {
  if (statement == nullptr) return;
  for (const clang::Stmt* child : statement->children()) note_in(child, context, reporter);
  const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement);
  const auto* argument = use != nullptr ? llvm::dyn_cast<clang::ParmVarDecl>(use->getDecl()) : nullptr;
  if (argument == nullptr || !is_assigned_to(*use, context)) return;
  const std::optional<RoleAlias> alias = role_alias_of(argument->getType(), context);
  if (!alias || (alias->role != Role::field && alias->role != Role::batch_field)) return;
  reporter.note(use->getLocation(),
                fmt::format("the field '{}' is read-only; to change it, give it the role state, as a wefft::op::State",
                            argument->getNameAsString()));
}

void note_in(const clang::DeclContext& scope, const clang::ASTContext& context, Reporter& reporter) {
  for (const clang::Decl* member : scope.decls()) {
    if (context.getSourceManager().isInSystemHeader(member->getLocation())) continue;
    if (const clang::FunctionDecl* function = member->getAsFunction()) {
      if (function->doesThisDeclarationHaveABody()) note_in(function->getBody(), context, reporter);
    } else if (const auto* inner = llvm::dyn_cast<clang::DeclContext>(member)) {
      note_in(*inner, context, reporter);
    }
  }
}

}  // namespace

void note_written_fields(clang::ASTContext& context, Reporter& reporter) {
  note_in(*context.getTranslationUnitDecl(), context, reporter);
}

}  // namespace wefft::extract
