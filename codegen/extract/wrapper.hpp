// The translation unit that is compiled in place of the user's source.
#pragma once

#include <string>
#include <vector>

#include "codegen/extract/signature.hpp"
#include "codegen/extract/tokens.hpp"

namespace wefft::extract {

struct HostDefinition {
  /// This C++ builds the `Operator` that `operator_of` returns.
  std::string result;
  /// The assertions of layout go last, since their `#line` directives would assign what follows to the user's files.
  std::string layout_checks;
};

HostDefinition host_definition(const Operator& made, const Signature& signature, const Tokens& tokens);

/// Returns a source that includes `files`, which are absolute paths, and then has the definitions.
std::string wrapper_source(const std::vector<std::string>& files, const std::vector<HostDefinition>& definitions);

}  // namespace wefft::extract
