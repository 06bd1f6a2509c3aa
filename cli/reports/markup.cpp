#include "cli/reports/markup.hpp"

namespace wefft::cli {

std::string escaped(std::string_view text) {
  std::string safe;
  for (char letter : text) {
    switch (letter) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      default: safe += letter;
    }
  }
  return safe;
}

}  // namespace wefft::cli
