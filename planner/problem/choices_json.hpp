// Choices as JSON text.
#pragma once

#include <string>
#include <string_view>

#include "planner/problem/choices.hpp"

namespace wefft {

std::string to_json(const Choices& choices);

/// Missing keys stay open, and empty text leaves all open. Throws `BadRequest`.
Choices parse_choices(std::string_view text);

}  // namespace wefft
