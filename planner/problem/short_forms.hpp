// Parsers of the short forms that problem files share with the command's flags. Each throws `BadRequest`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

/// The names of the schemes, in the order of `Scheme`.
inline constexpr std::array kSchemeWords{"auto", "slab", "pencil"};

/// Takes a decimal number of at least 0. `what` names it in the `BadRequest`.
template <class Number>
Number parse_number(std::string_view text, std::string_view what);

/// Takes "64x48x32".
std::vector<std::int64_t> parse_shape(std::string_view text);
/// Takes "r2c" or "c2c,none,r2c".
Kinds parse_kinds(std::string_view text);
/// Takes "auto", "slab", "pencil" or "2x4".
Decomposition parse_decomposition(std::string_view text);
/// Takes "1.5" or "1.5,1.5,1".
PadFactors parse_factors(std::string_view text);
/// Takes "2" or "2,2,0".
std::vector<std::int64_t> parse_layers(std::string_view text);
/// Takes "c", "fortran" or "2,0,1".
AxisOrder parse_order(std::string_view text);
/// Takes "2GiB", "1.5 GB" or "1048576".
std::int64_t parse_bytes(std::string_view text);
/// Takes "true" or "1,1,0".
std::vector<bool> parse_truths(std::string_view text);

}  // namespace wefft
