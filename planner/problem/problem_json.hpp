// A problem as JSON text.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "planner/problem/short_forms.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// The members from `input` on are left out where they have their defaults.
std::string to_json(const Problem& problem);
/// The same with null for a sphere's lists, so that its cost does not grow with them.
nlohmann::json json_without_lists(const Problem& problem);

/// Replaces the members of `defaults` that `text` has keys for. The result is not yet validated.
/// Throws `BadRequest`, with a message that starts with `what`.
Problem parse_problem(std::string_view text, std::string_view what, Problem defaults = {});
/// All that `parse_problem` takes. It takes '-' for their '_' too.
std::vector<std::string_view> problem_keys();

}  // namespace wefft
