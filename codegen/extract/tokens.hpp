// A translation unit after preprocessing. Operators are cut from these tokens and not from the files, so macros and
// conditionals mean in a kernel what they meant in the user's build, and comments are no part of a cache key.
#pragma once

#include <clang/AST/DeclBase.h>
#include <clang/Lex/Preprocessor.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace wefft::extract {

/// Indices of tokens, both included.
struct Span {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// Indices of tokens, each with what replaces it; an empty string keeps it as it is.
using Excerpt = std::map<std::size_t, std::string>;

/// Who compiles a text. A kernel's text names files relative to the root, so it is the same wherever it was built.
enum class Side { host, device };

class Tokens {
 public:
  /// Records what `preprocessor` gives the parser from now on. Files below `root` are printed relative to it.
  Tokens(clang::Preprocessor& preprocessor, std::filesystem::path root);
  Tokens(const Tokens&) = delete;
  Tokens& operator=(const Tokens&) = delete;

  bool has(clang::SourceLocation at) const { return indices_.count(at) > 0; }
  std::size_t index_of(clang::SourceLocation at) const { return indices_.lookup(at); }

  /// The whole statement that declares it, from its attributes to its semicolon or the end of its body.
  Span statement_of(const clang::Decl& declaration) const;
  /// From the start of a namespace to its opening brace.
  Span head_of(const clang::NamespaceDecl& space) const;

  /// Gives the line after it the file and the number of `at`.
  std::string line_directive(clang::SourceLocation at, Side side) const;
  /// Prints the tokens for a kernel, with `#line` directives that lead back to the user's files.
  std::string print(const Excerpt& excerpt) const;

 private:
  void record(const clang::Token& token);
  std::size_t start_of_statement(std::size_t index) const;
  bool is_dropped(std::size_t index) const;
  std::string text_of(const clang::Token& token) const;
  std::string portable_name(const char* file) const;

  clang::Preprocessor& preprocessor_;
  std::filesystem::path root_;
  std::vector<clang::Token> tokens_;
  llvm::DenseMap<clang::SourceLocation, std::size_t> indices_;
};

}  // namespace wefft::extract
