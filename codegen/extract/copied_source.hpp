// Copies the user's declarations into text for a kernel.
#pragma once

#include <string>

#include "codegen/extract/dependencies.hpp"

namespace wefft::extract {

/// The copied text lands inside other namespaces, so this one stands for the user's global namespace.
inline constexpr const char* kCopiedScope = "wefft_source";

/// Returns the text that goes between the braces of `kCopiedScope`.
std::string copy_source(const Dependencies& dependencies, const SourceIndex& index, const Tokens& tokens,
                        const DeviceLibrary& library);

}  // namespace wefft::extract
