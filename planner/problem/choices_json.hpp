// Choices as JSON text.
#pragma once

#include <string>
#include <string_view>

#include "planner/problem/choices.hpp"

namespace wefft {

std::string to_json(const Choices& choices);

/// A missing key leaves its choice to the planner, and empty text leaves all. Throws `BadRequest`.
Choices parse_choices(std::string_view text);

}  // namespace wefft
