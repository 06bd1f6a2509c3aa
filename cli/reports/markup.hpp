// Text within HTML and SVG.
#pragma once

#include <string>
#include <string_view>

namespace wefft::cli {

/// For text and for attributes.
std::string escaped(std::string_view text);

}  // namespace wefft::cli
