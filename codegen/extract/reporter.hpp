// Reports mistakes in operators as the compiler's diagnostics.
#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>

#include <set>
#include <string>
#include <tuple>

namespace wefft::extract {

class Reporter {
 public:
  explicit Reporter(clang::DiagnosticsEngine& engine) : engine_(engine) {}

  /// A mistake is found again in each instantiation of a template, and by each operator that shares a helper. So each
  /// message is shown once for a line, and a repeat is dropped with its notes.
  void error(clang::SourceLocation at, const std::string& message) {
    ++errors_;
    const clang::SourceManager& sources = engine_.getSourceManager();
    const clang::PresumedLoc place = sources.getPresumedLoc(at);
    is_repeat_ = place.isValid() && !shown_.emplace(place.getFilename(), place.getLine(), message).second;
    if (!is_repeat_) engine_.Report(at, engine_.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0")) << message;
  }

  void note(clang::SourceLocation at, const std::string& message) {
    if (!is_repeat_) engine_.Report(at, engine_.getCustomDiagID(clang::DiagnosticsEngine::Note, "%0")) << message;
  }

  /// The count includes repeats.
  int errors() const { return errors_; }

 private:
  clang::DiagnosticsEngine& engine_;
  std::set<std::tuple<std::string, unsigned, std::string>> shown_;
  bool is_repeat_ = false;
  int errors_ = 0;
};

}  // namespace wefft::extract
