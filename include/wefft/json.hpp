// A problem as the text of a problem file. docs/command-line.md has the keys.
#pragma once

#include <string>
#include <string_view>

#include "wefft/error.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// Throws `BadRequest` for bad syntax or an unknown key. The problem as a whole is checked when a plan is made of it.
WEFFT_API Problem problem_from_json(std::string_view text);
WEFFT_API std::string problem_to_json(const Problem& problem);

}  // namespace wefft
