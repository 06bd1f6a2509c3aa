// What a kernel has in place of the host's headers. All of it is learnt from the very headers that kernels include.
#pragma once

#include <clang/AST/Decl.h>

#include <set>
#include <string>

namespace wefft::extract {

class DeviceLibrary {
 public:
  DeviceLibrary();

  /// Whether a kernel must take it from its own headers, if it can have it at all. Anything else is copied.
  bool stands_in_for(const clang::Decl& declaration) const;

  bool has(const clang::NamedDecl& declaration) const;
  /// `name` is a declaration's `plain_name`.
  bool has(const std::string& name) const { return names_.contains(name); }

  /// Compiles `source` after the headers, and prints its errors.
  static bool accepts(const std::string& source);

 private:
  void collect(const clang::DeclContext& scope);

  std::set<std::string> names_;
};

}  // namespace wefft::extract
