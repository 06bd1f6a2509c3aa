// Parses JSON that people typed, within limits.
#pragma once

#include <nlohmann/json.hpp>

#include <string_view>

namespace wefft {

constexpr std::size_t kMostJsonBytes = std::size_t{64} << 20;

/// A byte-order mark, CRLF and comments are fine. Throws `BadRequest` for bad syntax, a repeated key, or text beyond
/// 64 MiB or 32 levels. The message starts with `what`, such as "the text of the choices".
nlohmann::json parse_json(std::string_view text, std::string_view what);

}  // namespace wefft
