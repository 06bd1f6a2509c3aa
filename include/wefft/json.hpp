// A problem as the text of a problem file. docs/problem-files.md has the keys.
#pragma once

#include <string>
#include <string_view>

#include "wefft/error.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// Reads the JSON text of a problem file. It throws `BadRequest` for bad syntax or an unknown key. The problem as a
/// whole is checked only when a plan is made of it.
WEFFT_API Problem problem_from_json(std::string_view text);
/// Returns the JSON text of a problem file, which `problem_from_json` and the `wefft` command read.
WEFFT_API std::string problem_to_json(const Problem& problem);

}  // namespace wefft
