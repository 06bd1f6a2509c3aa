#include "codegen/extract/tokens.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Stmt.h>
#include <fmt/format.h>
#include <llvm/Support/Regex.h>

#include "codegen/extract/spelling.hpp"

namespace wefft::extract {

namespace tok = clang::tok;

Tokens::Tokens(clang::Preprocessor& preprocessor, std::filesystem::path root)
    : preprocessor_(preprocessor), root_(std::move(root)) {
  preprocessor.setTokenWatcher([this](const clang::Token& token) {
    if (token.isAnnotation() && token.isNot(tok::annot_pragma_loop_hint)) return;
    indices_.try_emplace(token.getLocation(), tokens_.size());
    tokens_.push_back(token);
  });
}

std::size_t Tokens::start_of_statement(std::size_t index) const {
  for (; index > 0; --index) {
    const clang::Token& before = tokens_[index - 1];
    if (before.isOneOf(tok::semi, tok::l_brace, tok::r_brace)) break;
    if (before.is(tok::colon) && tokens_[index - 2].isOneOf(tok::kw_public, tok::kw_protected, tok::kw_private)) break;
  }
  return index;
}

Span Tokens::statement_of(const clang::Decl& declaration) const {
  const clang::FunctionDecl* function = declaration.getAsFunction();
  std::size_t first = index_of(declaration.getLocation());
  if (has(declaration.getBeginLoc())) first = index_of(declaration.getBeginLoc());
  // A function with `auto` parameters is a template that has no start of its own.
  if (function != nullptr && has(function->getBeginLoc())) first = std::min(first, index_of(function->getBeginLoc()));
  first = start_of_statement(first);

  if (function != nullptr && function->doesThisDeclarationHaveABody() && !function->isDefaulted()) {
    return {first, index_of(function->getBody()->getEndLoc())};
  }
  std::size_t last = first;
  for (int depth = 0; last + 1 < tokens_.size() && (depth > 0 || tokens_[last].isNot(tok::semi)); ++last) {
    if (tokens_[last].is(tok::l_brace)) ++depth;
    if (tokens_[last].is(tok::r_brace)) --depth;
  }
  return {first, last};
}

Span Tokens::head_of(const clang::NamespaceDecl& space) const {
  std::size_t brace = index_of(space.getLocation());
  while (tokens_[brace].isNot(tok::l_brace)) ++brace;
  return {start_of_statement(brace), brace};
}

// WEFFT_OPERATOR is dropped, since it means nothing to other compilers. So is `extern "C"`, which would make two
// operators' copies of a helper collide.
bool Tokens::is_dropped(std::size_t index) const {
  const clang::Token& token = tokens_[index];
  if (token.is(tok::kw_extern)) return tokens_[index + 1].is(tok::string_literal);
  if (token.is(tok::string_literal) && tokens_[index - 1].is(tok::kw_extern)) return true;
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  for (clang::SourceLocation at = token.getLocation(); at.isMacroID(); at = sources.getImmediateSpellingLoc(at)) {
    if (!sources.isMacroArgExpansion(at)) return preprocessor_.getImmediateMacroName(at) == "WEFFT_OPERATOR";
  }
  return false;
}

std::string Tokens::text_of(const clang::Token& token) const {
  if (!token.isAnnotation()) return preprocessor_.getSpelling(token);
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  const llvm::StringRef rest = sources.getCharacterData(sources.getExpansionLoc(token.getLocation()));
  llvm::SmallVector<llvm::StringRef> parts;
  const llvm::Regex unroll("^# *pragma +(GCC +)?unroll( +[0-9]+)? *(//.*)?$");
  return unroll.match(rest.split('\n').first, &parts) ? fmt::format("_Pragma(\"unroll{}\")", parts[2].str()) : "";
}

std::string Tokens::portable_name(const char* file) const {
  const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
  const std::filesystem::path below = path.lexically_relative(root_);
  std::string name = below.empty() || *below.begin() == ".." ? path.filename() : below;
  std::replace(name.begin(), name.end(), '\n', ' ');
  return name;
}

std::string Tokens::line_directive(clang::SourceLocation at, Side side) const {
  const clang::PresumedLoc place = preprocessor_.getSourceManager().getPresumedLoc(at);
  const char* file = place.getFilename();
  return fmt::format("#line {} {}\n", place.getLine(), string_literal(side == Side::host ? file : portable_name(file)));
}

std::string Tokens::print(const Excerpt& excerpt) const {
  constexpr unsigned kMostBlankLines = 3;
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  std::string text;
  std::string file;
  unsigned line = 0;
  clang::SourceLocation end_of_previous;
  for (const auto& [index, replacement] : excerpt) {
    if (is_dropped(index)) continue;
    const clang::Token& token = tokens_[index];
    const clang::PresumedLoc place = sources.getPresumedLoc(token.getLocation());
    if (file != place.getFilename() || place.getLine() > line + kMostBlankLines) {
      file = place.getFilename();
      text += '\n' + line_directive(token.getLocation(), Side::device);
      line = place.getLine();
    }
    for (; line < place.getLine(); ++line) text += '\n';

    if (text.back() == '\n') {
      text.append(place.getColumn() - 1, ' ');
    } else if (token.getLocation() != end_of_previous || token.getLocation().isMacroID() || !replacement.empty()) {
      text += ' ';
    }
    const std::string spelled = replacement.empty() ? text_of(token) : replacement;
    text += spelled;
    line += llvm::count(spelled, '\n');
    end_of_previous = token.isAnnotation() ? clang::SourceLocation() : token.getEndLoc();
  }
  return text + '\n';
}

}  // namespace wefft::extract
