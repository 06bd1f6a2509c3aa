// Choices that a plan has no use for. Most are no mistake, since the same options may serve several problems.
#pragma once

#include "planner/ir/blueprint.hpp"

namespace wefft {

/// Adds a note for each of the `fixed` choices that the finished blueprint could not apply. Throws `BadRequest` for a
/// tile that names none of its transforms.
void check_unused_choices(Blueprint& blueprint, const Choices& fixed);

}  // namespace wefft
