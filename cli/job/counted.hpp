// A count with its noun, for the command's messages.
#pragma once

#include <fmt/core.h>

#include <string>

namespace wefft::cli {

/// Returns "1 rank" or "2 ranks", for the noun "rank".
inline std::string counted(long number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

}  // namespace wefft::cli
