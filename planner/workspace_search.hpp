// Finds the fastest choices whose workspace is within a limit.
#pragma once

#include <functional>

#include "planner/ir/blueprint.hpp"

namespace wefft {

/// The limit that a plan has if the choices give none. Only a large plan in place has one: who asks for that is short
/// of memory. It is a wish, and a plan that cannot keep it stays as it is.
std::optional<Index> default_workspace_limit(const Blueprint& blueprint);

/// `plan` plans with the choices as they are. This adds to `choices` those that the result was planned with. Throws
/// `OverLimit` with the least workspace if `Choices::workspace_limit` is below that. `library_bytes` count as
/// workspace.
Blueprint fastest_within_limit(Choices& choices, Index library_bytes,
                               const std::function<Blueprint(const Choices&)>& plan);

}  // namespace wefft
