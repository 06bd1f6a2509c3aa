// A problem as JSON text.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "planner/problem/short_forms.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// Plan and tuning files are found by this text, so the text of a problem must never change.
std::string to_json(const Problem& problem);
/// Has null in place of a sphere's lists of modes, so that its cost does not grow with them.
nlohmann::json json_without_lists(const Problem& problem);

/// Replaces the members of `defaults` that `text` has keys for. The result is not yet validated.
/// Throws `BadRequest`, with a message that starts with `what`.
Problem parse_problem(std::string_view text, std::string_view what, Problem defaults = {});

}  // namespace wefft
