#include "codegen/extract/extraction.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Tooling/Tooling.h>
#include <fmt/format.h>

#include "codegen/extract/copied_source.hpp"
#include "codegen/extract/marks.hpp"
#include "codegen/extract/operator_text.hpp"
#include "codegen/extract/spelling.hpp"
#include "codegen/extract/written_fields.hpp"

namespace wefft::extract {
namespace {

std::vector<const clang::NamedDecl*> roots_of(const Signature& signature) {
  std::vector<const clang::NamedDecl*> roots = {signature.function};
  if (signature.object == nullptr) return roots;
  roots.push_back(signature.object);
  // The class may inherit its call operator through a using-declaration, which is then needed too.
  const clang::NamedDecl* call = signature.object->lookup(signature.function->getDeclName()).front();
  if (const auto* shadow = llvm::dyn_cast<clang::UsingShadowDecl>(call)) roots.push_back(shadow->getIntroducer());
  if (signature.has_object_port()) return roots;
  llvm::copy_if(signature.object->ctors(), std::back_inserter(roots),
                [](const clang::CXXConstructorDecl* constructor) { return constructor->isDefaultConstructor(); });
  return roots;
}

class Extractor : public clang::SyntaxOnlyAction {
 public:
  Extractor(const std::filesystem::path& root, std::vector<HostDefinition>& definitions)
      : root_(root), definitions_(definitions) {}

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    Tokens tokens(compiler.getPreprocessor(), root_);
    Reporter reporter(compiler.getDiagnostics());
    clang::SyntaxOnlyAction::ExecuteAction();
    if (compiler.getDiagnostics().hasErrorOccurred()) {
      compiler.getDiagnostics().setLastDiagnosticIgnored(false);  // Clang drops a note after a silenced warning.
      note_written_fields(compiler.getASTContext(), reporter);
      return reporter.note({},
                           "wefft reads this source with Clang to find its operators; if it has none, leave it out of "
                           "wefft_add_operators(... SOURCES ...), or else put what Clang cannot read under #ifndef "
                           "WEFFT_EXTRACTING");
    }
    const SourceIndex index(*compiler.getASTContext().getTranslationUnitDecl(), tokens, library_);
    for (const Marked& marked : find_operators(compiler.getASTContext(), index, reporter)) {
      if (!extract(marked, index, tokens, reporter) && marked.request.isValid())
        reporter.note(marked.request, fmt::format("'{}' is asked for here", spelling(*marked.declaration)));
    }
  }

 private:
  // Returns false if it has reported an error.
  bool extract(const Marked& marked, const SourceIndex& index, const Tokens& tokens, Reporter& reporter) {
    const int errors_before = reporter.errors();
    const std::optional<Signature> signature = read_signature(*marked.declaration, reporter);
    if (!signature) return false;
    const Dependencies dependencies = find_dependencies(roots_of(*signature), index, library_, reporter);
    if (reporter.errors() > errors_before) return false;

    // A kernel's library has all the names, but it may lack an overload. A trial shows that before a plan is made.
    const Operator made = make_operator(*signature, copy_source(dependencies, index, tokens, library_), tokens);
    if (!DeviceLibrary::accepts(trial_kernel(made, *signature))) {
      reporter.error(signature->marked().getLocation(),
                     fmt::format("'{}' does not compile with a kernel's standard library, as shown above; keep to "
                                 "what docs/operators.md lists",
                                 made.name));
      return false;
    }
    if (marked.request.isValid()) definitions_.push_back(host_definition(made, *signature, tokens));
    return true;
  }

  const std::filesystem::path& root_;
  std::vector<HostDefinition>& definitions_;
  DeviceLibrary library_;
};

}  // namespace

std::optional<std::vector<HostDefinition>> extract_operators(const std::vector<std::string>& clang_command,
                                                             const std::filesystem::path& root) {
  std::vector<HostDefinition> definitions;
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
  clang::tooling::ToolInvocation invocation(clang_command, std::make_unique<Extractor>(root, definitions), files.get());
  return invocation.run() ? std::optional(std::move(definitions)) : std::nullopt;
}

}  // namespace wefft::extract
