// The room that text takes in a picture. SVG does not wrap text, and the viewer picks the font.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wefft::cli {

/// Returns a width in pixels that the usual sans-serif fonts of this size stay within.
double text_width(std::string_view text, double font_size);

/// Returns lines no wider than `width`. It breaks at spaces, and within a word only if that is too wide by itself.
std::vector<std::string> wrapped(std::string_view text, double font_size, double width);

}  // namespace wefft::cli
