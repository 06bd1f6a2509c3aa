#include "codegen/extract/device_library.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Tooling/Tooling.h>

#include "codegen/embedded_headers.hpp"
#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

// Returns null if there are errors.
std::unique_ptr<clang::ASTUnit> parse_as_kernel(const std::string& source) {
  const std::string folder = "/wefft/";
  clang::tooling::FileContentMappings files;
  for (const EmbeddedHeader& header : embedded_headers()) files.emplace_back(folder + header.name, header.text);
  std::unique_ptr<clang::ASTUnit> unit = clang::tooling::buildASTFromCodeWithArgs(
      "#include \"templates/standard_complex.cuh\"\n#include \"include/wefft/operator_arguments.hpp\"\n" + source,
      {"-std=c++20", "-nostdinc", "-ffreestanding", "-w", "-Wno-c++11-narrowing", "-DWEFFT_CPU_TWIN", "-I" + folder},
      folder + "kernel.cpp", "wefft-extract", std::make_shared<clang::PCHContainerOperations>(),
      clang::tooling::getClangStripDependencyFileAdjuster(), files);
  return unit != nullptr && !unit->getDiagnostics().hasErrorOccurred() ? std::move(unit) : nullptr;
}

// Returns the namespace or class at global scope that holds the declaration, or else the declaration itself.
const clang::NamedDecl& outermost(const clang::NamedDecl& declaration) {
  const clang::NamedDecl* outer = &declaration;
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(scope)) outer = named;
  }
  return *outer;
}

}  // namespace

DeviceLibrary::DeviceLibrary() {
  const std::unique_ptr<clang::ASTUnit> unit = parse_as_kernel("");
  if (unit == nullptr) llvm::report_fatal_error("this Clang cannot read the headers of wefft's kernels", false);
  collect(*unit->getASTContext().getTranslationUnitDecl());
  // <cmath>'s INFINITY, NAN and HUGE_VAL expand to these.
  names_.insert({"__builtin_inff", "__builtin_nanf", "__builtin_huge_val", "__builtin_huge_valf"});
}

void DeviceLibrary::collect(const clang::DeclContext& scope) {
  for (const clang::Decl* member : scope.decls()) {
    if (member->isImplicit()) continue;
    if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(member)) names_.insert(plain_name(*named));
    if (const auto* pattern = llvm::dyn_cast<clang::ClassTemplateDecl>(member)) member = pattern->getTemplatedDecl();
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::RecordDecl>(member)) {
      collect(*llvm::cast<clang::DeclContext>(member));
    }
  }
}

bool DeviceLibrary::stands_in_for(const clang::Decl& declaration) const {
  const auto* named = llvm::dyn_cast<clang::NamedDecl>(&declaration);
  if (named == nullptr) return false;
  const clang::NamedDecl& outer = outermost(*named);
  const std::string outer_name = outer.getNameAsString();
  if (outer_name == "wefft") return (plain_name(*named) + "::").starts_with("wefft::op::");
  if (outer_name == "std") return true;
  // Other libraries' headers can be system headers too, and what they define is copied as the user's is.
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  const clang::Decl& first = *outer.getCanonicalDecl();
  const bool is_builtin = first.isImplicit() && llvm::isa<clang::FunctionDecl, clang::TypedefDecl>(first);
  return (is_builtin || sources.isInSystemHeader(first.getLocation())) &&
         (outer_name.starts_with("__") || has(outer_name) || has("std::" + outer_name));
}

bool DeviceLibrary::has(const clang::NamedDecl& declaration) const {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&declaration);
  const bool comes_with_class =
      method != nullptr && (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(method) ||
                            method->getOverloadedOperator() == clang::OO_Equal);
  const std::string name = plain_name(comes_with_class ? *method->getParent() : declaration);
  // The C headers make names of `std` global, and so does the text that is extracted.
  return has(name) || has("std::" + name);
}

bool DeviceLibrary::accepts(const std::string& source) { return parse_as_kernel(source) != nullptr; }

}  // namespace wefft::extract
