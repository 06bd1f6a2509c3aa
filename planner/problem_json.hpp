// A problem as JSON text, and the short forms that problem files share with the command's flags.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

std::string to_json(const Problem& problem);

/// Replaces the members of `defaults` that `text` has keys for. The result is not yet validated.
/// Throws `BadRequest`, with a message that starts with `what`.
Problem parse_problem(std::string_view text, std::string_view what, Problem defaults = {});

/// A decimal number of at least 0. `what` names it in the `BadRequest`.
template <class Number>
Number parse_number(std::string_view text, std::string_view what);

/// "64x48x32".
std::vector<std::int64_t> parse_shape(std::string_view text);
/// "r2c" or "c2c,none,r2c".
Kinds parse_kinds(std::string_view text);
/// "auto", "slab", "pencil" or "2x4".
Decomposition parse_decomposition(std::string_view text);

}  // namespace wefft
