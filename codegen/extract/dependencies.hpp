// Finds the declarations that an operator uses, directly or through others.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "codegen/extract/reporter.hpp"
#include "codegen/extract/source_index.hpp"

namespace wefft::extract {

struct Dependencies {
  /// The entries lie in one vector, so this set has them in the order of the source.
  std::set<const Entry*> entries;
  /// The namespaces that are named, even if nothing in them is used.
  std::set<const clang::NamespaceDecl*> namespaces;
  /// The names that are taken from the library's global scope, such as `sqrt` and `size_t`.
  std::set<std::string> library_globals;
  /// The place of each leading `::`.
  std::vector<clang::SourceLocation> global_qualifiers;
};

/// Reports what cannot run on a device, with the chain of uses that leads to it from one of `roots`.
Dependencies find_dependencies(const std::vector<const clang::NamedDecl*>& roots, const SourceIndex& index,
                               const DeviceLibrary& library, Reporter& reporter);

}  // namespace wefft::extract
