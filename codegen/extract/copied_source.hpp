// The user's declarations as text for a kernel.
#pragma once

#include <string>

#include "codegen/extract/dependencies.hpp"

namespace wefft::extract {

/// What stands for the global namespace in the text, which lands inside other namespaces.
inline constexpr const char* kCopiedScope = "wefft_source";

/// The contents of `kCopiedScope`.
std::string copy_source(const Dependencies& dependencies, const SourceIndex& index, const Tokens& tokens,
                        const DeviceLibrary& library);

}  // namespace wefft::extract
