#include "codegen/extract/device_rules.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

std::string objection_to_variable(const clang::VarDecl& variable) {
  if (!variable.hasGlobalStorage()) return {};
  const std::string name = variable.getNameAsString();
  if (variable.getTLSKind() != clang::VarDecl::TLS_None) {
    return fmt::format("'{}' is thread_local, which a device does not have; pass it as an argument", name);
  }
  const clang::ASTContext& context = variable.getASTContext();
  const clang::QualType type = context.getBaseElementType(variable.getType().getNonReferenceType());
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!type.isConstQualified() || (record != nullptr && record->hasDefinition() && record->hasMutableFields())) {
    return fmt::format(
        "'{}' is a mutable {} variable, and an operator cannot see the host's memory or keep state; make it "
        "constexpr, or pass it as an argument",
        name, variable.isStaticLocal() || variable.isStaticDataMember() ? "static" : "global");
  }
  if (variable.isConstexpr() || variable.isTemplated()) return {};
  const clang::VarDecl* initialised = nullptr;
  if (variable.getAnyInitializer(initialised) == nullptr) {
    if (!variable.isUsed()) return {};
    return fmt::format(
        "the constant '{}' has no value in this source; define it in a header, or pass it as an argument", name);
  }
  if (initialised->hasConstantInitialization()) return {};
  return fmt::format(
      "the constant '{}' is computed when the program runs, which a device does not do; give it a constexpr value, "
      "compute it in the operator, or pass it as an argument",
      name);
}

std::string objection_to_calling(const clang::FunctionDecl& function) {
  if (function.isDefined() || function.isDefaulted() || function.isImplicit() || !function.isUsed()) return {};
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  if (pattern != nullptr && pattern->isDefined()) return {};
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  if (sources.isInSystemHeader(function.getLocation())) {
    return fmt::format(
        "'{}' is in a library of the host, which a device cannot call; call it outside the operator, and pass the "
        "result as an argument",
        plain_name(function));
  }
  return fmt::format(
      "'{}' has no definition in this source, and an operator is not linked with others; define it here or in a header",
      plain_name(function));
}

}  // namespace

std::string objection_to(const clang::Stmt& statement) {
  if (llvm::isa<clang::CXXThrowExpr, clang::CXXTryStmt>(statement)) {
    return "a device has no exceptions; count failures in a wefft::op::Sum, and throw on the host";
  }
  if (llvm::isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(statement)) {
    return "an operator cannot use new or delete; use a std::array, or wefft::op::Scratch in a line operator";
  }
  if (llvm::isa<clang::CXXTypeidExpr, clang::CXXDynamicCastExpr>(statement)) {
    return "a device has no run-time type information; choose the type with a template argument";
  }
  if (llvm::isa<clang::AsmStmt>(statement)) {
    return "an operator cannot have asm, since it is compiled for both GPUs and CPUs; write it in C++";
  }
  if (llvm::isa<clang::CoroutineBodyStmt>(statement)) return "a device has no coroutines; write a plain function";
  if (llvm::isa<clang::FloatingLiteral, clang::ImaginaryLiteral>(statement))
    return objection_to(*llvm::cast<clang::Expr>(statement).getType());
  return {};
}

std::string objection_to(const clang::Type& type) {
  if (const auto* builtin = llvm::dyn_cast<clang::BuiltinType>(&type)) {
    const clang::BuiltinType::Kind kind = builtin->getKind();
    if (builtin->isFloatingPoint() && kind != clang::BuiltinType::Float && kind != clang::BuiltinType::Double) {
      return "a device has no long double, nor any floating type but float and double; use one of those";
    }
  }
  if (llvm::isa<clang::ComplexType>(type)) return "a device has no _Complex; use std::complex";
  if (llvm::isa<clang::VectorType>(type)) return "a device does not have the host's vector types; use a std::array";
  if (llvm::isa<clang::VariableArrayType>(type)) {
    return "an array's size must be a constant on a device; use a std::array, or wefft::op::Scratch in a line operator";
  }
  return {};
}

std::string objection_to(const clang::Decl& declaration) {
  if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration)) {
    if (record->isThisDeclarationADefinition() && record->isDynamicClass()) {
      return fmt::format(
          "'{}' has virtual functions or bases, which an operator cannot use; choose the type with a template argument",
          record->getNameAsString());
    }
    if (record->hasAttr<clang::PackedAttr>()) {
      return fmt::format("'{}' is packed, and a device needs its members aligned; remove the attribute",
                         record->getNameAsString());
    }
    if (record->hasAttr<clang::MaxFieldAlignmentAttr>()) {
      return fmt::format("'{}' is under #pragma pack, and a device needs its members aligned; declare it without",
                         record->getNameAsString());
    }
  }
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    if (function->isVariadic()) return "a device has no C-style variadic functions; use a parameter pack";
  }
  // Only a static local is checked here. Other variables are checked where they are used.
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  return variable != nullptr && variable->isStaticLocal() ? objection_to_variable(*variable) : "";
}

std::string objection_to_using(const clang::NamedDecl& declaration) {
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) return objection_to_calling(*function);
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  return variable != nullptr && !variable->isStaticLocal() ? objection_to_variable(*variable) : "";
}

std::string objection_to_library_name(const clang::NamedDecl& declaration) {
  const std::string name = plain_name(declaration);
  if (name.starts_with("__assert")) {
    return "assert calls the host's library, which a device cannot; use static_assert, or count failures in a "
           "wefft::op::Sum";
  }
  const bool is_special = llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(declaration);
  return fmt::format(
      "'{}' is only in the host's library; use it outside the operator, or keep to what docs/operators.md lists",
      is_special ? plain_name(*llvm::cast<clang::RecordDecl>(declaration.getDeclContext())) : name);
}

}  // namespace wefft::extract
