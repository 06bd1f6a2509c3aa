#include "codegen/extract/extraction.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>
#include <fmt/format.h>

#include "codegen/extract/copied_source.hpp"
#include "codegen/extract/marks.hpp"
#include "codegen/extract/operator_text.hpp"
#include "codegen/extract/spelling.hpp"

namespace wefft::extract {
namespace {

std::vector<const clang::NamedDecl*> roots_of(const Signature& signature) {
  std::vector<const clang::NamedDecl*> roots = {signature.function};
  if (signature.object == nullptr) return roots;
  roots.push_back(signature.object);
  // It may be a using-declaration, for a base's call operator.
  const clang::NamedDecl* call = signature.object->lookup(signature.function->getDeclName()).front();
  if (const auto* shadow = llvm::dyn_cast<clang::UsingShadowDecl>(call)) roots.push_back(shadow->getIntroducer());
  if (signature.has_object_port()) return roots;
  llvm::copy_if(signature.object->ctors(), std::back_inserter(roots),
                [](const clang::CXXConstructorDecl* constructor) { return constructor->isDefaultConstructor(); });
  return roots;
}

class Extractor : public clang::ASTConsumer {
 public:
  Extractor(clang::CompilerInstance& compiler, const std::filesystem::path& root,
            std::vector<HostDefinition>& definitions)
      : tokens_(compiler.getPreprocessor(), root), reporter_(compiler.getDiagnostics()), definitions_(definitions) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) {
      context.getDiagnostics().setLastDiagnosticIgnored(false);  // or the note goes the way of a silenced warning
      reporter_.note({},
                     "wefft reads this source with Clang to find its operators; if it has none, leave it out of "
                     "wefft_add_operators(... SOURCES ...), or else put what Clang cannot read under #ifndef "
                     "WEFFT_EXTRACTING");
      return;
    }
    const SourceIndex index(*context.getTranslationUnitDecl(), tokens_, library_);
    for (const Marked& marked : find_operators(context, index, reporter_)) {
      const int errors_before = reporter_.errors();
      extract(marked, index);
      if (reporter_.errors() > errors_before && marked.request.isValid()) {
        reporter_.note(marked.request, fmt::format("'{}' is asked for here", spelling(*marked.declaration)));
      }
    }
  }

 private:
  void extract(const Marked& marked, const SourceIndex& index) {
    const int errors_before = reporter_.errors();
    const std::optional<Signature> signature = read_signature(*marked.declaration, reporter_);
    if (!signature) return;
    const Dependencies dependencies = find_dependencies(roots_of(*signature), index, library_, reporter_);
    if (reporter_.errors() > errors_before) return;

    // The names exist, but an overload may not. Better to learn that now than when a plan is made.
    const Operator made = make_operator(*signature, copy_source(dependencies, index, tokens_, library_), tokens_);
    if (!DeviceLibrary::accepts(trial_kernel(made, *signature))) {
      reporter_.error(signature->marked().getLocation(),
                      fmt::format("'{}' does not compile with a kernel's standard library, as shown above; keep to "
                                  "what docs/operators.md lists",
                                  made.name));
    } else if (marked.request.isValid()) {
      definitions_.push_back(host_definition(made, *signature, tokens_));
    }
  }

  Tokens tokens_;
  Reporter reporter_;
  DeviceLibrary library_;
  std::vector<HostDefinition>& definitions_;
};

class ExtractAction : public clang::ASTFrontendAction {
 public:
  ExtractAction(const std::filesystem::path& root, std::vector<HostDefinition>& definitions)
      : root_(root), definitions_(definitions) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<Extractor>(compiler, root_, definitions_);
  }

 private:
  const std::filesystem::path& root_;
  std::vector<HostDefinition>& definitions_;
};

}  // namespace

std::optional<std::vector<HostDefinition>> extract_operators(const std::vector<std::string>& clang_command,
                                                             const std::filesystem::path& root) {
  std::vector<HostDefinition> definitions;
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
  clang::tooling::ToolInvocation invocation(clang_command, std::make_unique<ExtractAction>(root, definitions),
                                            files.get());
  return invocation.run() ? std::optional(std::move(definitions)) : std::nullopt;
}

}  // namespace wefft::extract
