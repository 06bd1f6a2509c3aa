// Parses one source, and extracts its operators.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "codegen/extract/wrapper.hpp"

namespace wefft::extract {

/// `clang_command` names the source. Returns a definition for each operator that is given to `operator_of`, or
/// nothing after printing errors. File names in the result are relative to `root`.
std::optional<std::vector<HostDefinition>> extract_operators(const std::vector<std::string>& clang_command,
                                                             const std::filesystem::path& root);

}  // namespace wefft::extract
