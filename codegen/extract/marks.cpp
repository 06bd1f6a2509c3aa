#include "codegen/extract/marks.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>

#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

bool has_mark(const clang::Decl& declaration) {
  return llvm::any_of(declaration.redecls(), [](const clang::Decl* one) {
    return llvm::any_of(one->specific_attrs<clang::AnnotateAttr>(),
                        [](const clang::AnnotateAttr* note) { return note->getAnnotation() == "wefft::operator"; });
  });
}

// Returns null unless the declaration is a function that needs no object, or a complete class.
const clang::NamedDecl* as_operator(const clang::Decl* declaration) {
  if (const auto* record = llvm::dyn_cast_or_null<clang::CXXRecordDecl>(declaration)) return record->getDefinition();
  const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(declaration);
  return function != nullptr && !function->isCXXInstanceMember() ? function->getCanonicalDecl() : nullptr;
}

std::vector<const clang::FunctionDecl*> instances_of_operator_of(const clang::ASTContext& context) {
  std::vector<const clang::FunctionDecl*> instances;
  const auto* space =
      context.getTranslationUnitDecl()->lookup(&context.Idents.get("wefft")).find_first<clang::NamespaceDecl>();
  if (space == nullptr) return instances;
  for (const clang::NamedDecl* overload : space->lookup(&context.Idents.get("operator_of"))) {
    const auto* pattern = llvm::dyn_cast<clang::FunctionTemplateDecl>(overload);
    if (pattern == nullptr) continue;
    llvm::copy_if(pattern->specializations(), std::back_inserter(instances),
                  [](const clang::FunctionDecl* instance) { return instance->isUsed(); });
  }
  return instances;
}

const clang::Decl* argument_of(const clang::FunctionDecl& instance) {
  const clang::TemplateArgument& argument = instance.getTemplateSpecializationArgs()->get(0);
  if (argument.getKind() == clang::TemplateArgument::Declaration) return argument.getAsDecl();
  const bool is_plain_type =
      argument.getKind() == clang::TemplateArgument::Type && !argument.getAsType().hasQualifiers();
  return is_plain_type ? argument.getAsType()->getAsCXXRecordDecl() : nullptr;
}

std::string objection_to_request(const clang::NamedDecl* requested) {
  if (requested == nullptr) {
    return "operator_of takes a function that needs no object, or a complete struct with a call operator and without "
           "const; write a lambda as one of those, and mark it with WEFFT_OPERATOR";
  }
  if (!can_be_named(*requested)) {
    return fmt::format(
        "'{}' is local, private or unnamed, or has such a template argument, so the build step cannot name it; "
        "declare it in a namespace",
        spelling(*requested));
  }
  if (has_mark(*requested)) return {};
  return fmt::format("'{}' is not marked as an operator; put WEFFT_OPERATOR {}", spelling(*requested),
                     llvm::isa<clang::TagDecl>(requested) ? "between 'struct' and its name" : "before its return type");
}

}  // namespace

std::vector<Marked> find_operators(const clang::ASTContext& context, const SourceIndex& index, Reporter& reporter) {
  std::vector<Marked> operators;
  for (const clang::FunctionDecl* instance : instances_of_operator_of(context)) {
    const Marked requested{as_operator(argument_of(*instance)), instance->getPointOfInstantiation()};
    if (const std::string objection = objection_to_request(requested.declaration); !objection.empty()) {
      reporter.error(requested.request, objection);
    } else {
      operators.push_back(requested);
    }
  }

  for (const Entry& entry : index.entries()) {
    const clang::Decl& declaration = without_template(*entry.declaration);
    if (!has_mark(declaration)) continue;
    const clang::NamedDecl* marked = as_operator(&declaration);
    if (marked == nullptr && !llvm::isa<clang::RecordDecl>(declaration)) {
      reporter.error(declaration.getLocation(),
                     "WEFFT_OPERATOR marks a function that needs no object, or a struct; for a function object, put it "
                     "between 'struct' and the name");
    }
    // A template is checked when `operator_of` instantiates it, and a function in the source that defines it.
    if (marked == nullptr || marked->isTemplated() || !can_be_named(*marked)) continue;
    if (const clang::FunctionDecl* function = marked->getAsFunction(); function && !function->isDefined()) continue;
    if (llvm::none_of(operators, [&](const Marked& known) { return known.declaration == marked; })) {
      operators.push_back({marked});
    }
  }
  return operators;
}

}  // namespace wefft::extract
