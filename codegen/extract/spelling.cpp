#include "codegen/extract/spelling.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>

namespace wefft::extract {
namespace {

clang::PrintingPolicy global_policy(const clang::ASTContext& context) {
  clang::PrintingPolicy policy(context.getLangOpts());
  policy.SuppressUnwrittenScope = true;
  policy.FullyQualifiedName = true;
  policy.PrintCanonicalTypes = true;
  policy.AlwaysIncludeTypeForTemplateArgument = true;
  return policy;
}

bool can_all_be_named(llvm::ArrayRef<clang::TemplateArgument> arguments) {
  return llvm::all_of(arguments, [](const clang::TemplateArgument& argument) {
    switch (argument.getKind()) {
      case clang::TemplateArgument::Pack: return can_all_be_named(argument.pack_elements());
      case clang::TemplateArgument::Declaration: return can_be_named(*argument.getAsDecl());
      case clang::TemplateArgument::Type: {
        const clang::TagDecl* tag = argument.getAsType()->getAsTagDecl();
        return tag == nullptr || can_be_named(*tag);
      }
      default: return true;
    }
  });
}

}  // namespace

std::string spelling(const clang::NamedDecl& declaration) {
  const clang::ASTContext& context = declaration.getASTContext();
  if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(&declaration)) {
    return spelling(clang::QualType(tag->getTypeForDecl(), 0), context);
  }
  std::string text;
  llvm::raw_string_ostream out(text);
  declaration.getNameForDiagnostic(out, global_policy(context), /*Qualified=*/true);
  return text;
}

std::string spelling(clang::QualType type, const clang::ASTContext& context) {
  return type.getCanonicalType().getAsString(global_policy(context));
}

std::string plain_name(const clang::NamedDecl& declaration) {
  std::string name = declaration.getNameAsString();
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(scope);
    if (named != nullptr && named->getIdentifier() != nullptr && !scope->isInlineNamespace()) {
      name.insert(0, named->getNameAsString() + "::");
    }
  }
  return name;
}

bool can_be_named(const clang::NamedDecl& declaration) {
  const clang::AccessSpecifier access = declaration.getAccess();
  if (access == clang::AS_private || access == clang::AS_protected) return false;
  if (declaration.getParentFunctionOrMethod() != nullptr) return false;
  if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(&declaration); tag != nullptr && !tag->hasNameForLinkage()) {
    return false;
  }
  if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&declaration)) {
    if (!can_all_be_named(instance->getTemplateArgs().asArray())) return false;
  } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    const clang::TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
    if (arguments != nullptr && !can_all_be_named(arguments->asArray())) return false;
  }
  const auto* owner = llvm::dyn_cast<clang::RecordDecl>(declaration.getDeclContext());
  return owner == nullptr || can_be_named(*owner);
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '\n') {
      literal += at + 1 < text.size() ? "\\n\"\n\"" : "\\n";
    } else if (byte == '"' || byte == '\\' || byte == '?') {  // A '?' could start a trigraph.
      literal += {'\\', text[at]};
    } else if (byte < ' ' || byte > '~') {
      literal += fmt::format("\\{:03o}", byte);
    } else {
      literal += text[at];
    }
  }
  return literal + '"';
}

}  // namespace wefft::extract
