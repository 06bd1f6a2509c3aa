// Choices that a plan has no use for. They are no mistake, since the same options may serve several problems.
#pragma once

#include "planner/planner.hpp"

namespace wefft {

/// Adds a note for each of the `fixed` choices that the finished blueprint could not apply.
void note_unused_choices(Blueprint& blueprint, const Choices& fixed);

}  // namespace wefft
