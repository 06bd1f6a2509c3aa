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

/// The indices of the first and the last token of a run.
struct Span {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// Maps the index of each token that is copied to the text that replaces it. An empty text leaves the token as it is.
using Excerpt = std::map<std::size_t, std::string>;

/// Whether a text is compiled for the host or in a kernel. A kernel's text names files relative to the root, so it is
/// the same wherever it was built.
enum class Side { host, device };

class Tokens {
 public:
  /// Records what `preprocessor` gives the parser from now on. Files below `root` are printed relative to it.
  Tokens(clang::Preprocessor& preprocessor, std::filesystem::path root);
  Tokens(const Tokens&) = delete;
  Tokens& operator=(const Tokens&) = delete;

  bool has(clang::SourceLocation at) const { return indices_.count(at) > 0; }
  std::size_t index_of(clang::SourceLocation at) const { return indices_.lookup(at); }

  /// Returns the declaration's whole statement, from its attributes to its semicolon or the end of its body.
  Span statement_of(const clang::Decl& declaration) const;
  /// Returns the tokens from the start of a namespace to its opening brace.
  Span head_of(const clang::NamespaceDecl& space) const;

  /// Returns a `#line` directive, which gives the next line the file and the number of `at`.
  std::string line_directive(clang::SourceLocation at, Side side) const;
  /// Prints the tokens for a kernel, with `#line` directives that lead back to the user's files.
  std::string print(const Excerpt& excerpt) const;

 private:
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
