// The names that a kernel has in place of the host's standard library. They are read from the kernels' own headers.
#pragma once

#include <clang/AST/Decl.h>

#include <set>
#include <string>

namespace wefft::extract {

class DeviceLibrary {
 public:
  DeviceLibrary();

  /// Whether the declaration belongs to the standard library or to `wefft::op`. A kernel takes those from its own
  /// headers or lacks them, and all others are copied.
  bool stands_in_for(const clang::Decl& declaration) const;

  bool has(const clang::NamedDecl& declaration) const;
  /// `name` is a declaration's `plain_name`.
  bool has(const std::string& name) const { return names_.contains(name); }

  /// Whether `source` compiles after the kernels' headers. Its errors are printed.
  static bool accepts(const std::string& source);

 private:
  void collect(const clang::DeclContext& scope);

  std::set<std::string> names_;
};

}  // namespace wefft::extract
