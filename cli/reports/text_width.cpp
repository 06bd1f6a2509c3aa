#include "cli/reports/text_width.hpp"

#include <cctype>

namespace wefft::cli {
namespace {

// In ems, rounded up from DejaVu Sans, which is the widest of the usual fonts.
double letter_width(char letter) {
  const auto is_among = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (is_among(" ,.:;fijlrt()")) return 0.42;
  if (is_among("mwMW+=<>")) return 1;
  return std::isupper(static_cast<unsigned char>(letter)) != 0 ? 0.8 : 0.64;
}

}  // namespace

double text_width(std::string_view text, double font_size) {
  double ems = 0;
  for (char letter : text) ems += letter_width(letter);
  return ems * font_size;
}

std::vector<std::string> wrapped(std::string_view text, double font_size, double width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::size_t end = 1;
    while (end < text.size() && text_width(text.substr(0, end + 1), font_size) <= width) ++end;
    if (end < text.size()) {
      if (const std::size_t space = text.rfind(' ', end); space != std::string_view::npos && space > 0) {
        end = space;
      } else if (const std::size_t joint = text.rfind('_', end - 1); joint != std::string_view::npos) {
        end = joint + 1;
      }
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end + (text.substr(end).starts_with(' ') ? 1 : 0));
  }
  return lines;
}

}  // namespace wefft::cli
