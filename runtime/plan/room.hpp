// How much workspace a plan can have beside its arrays.
#pragma once

#include <optional>

#include "runtime/plan/state.hpp"

namespace wefft {

/// The bytes that each rank can give the plan, if they are fewer than it needs. They are those of the `given`
/// workspace, or else what the fullest GPU has left. Collective.
std::optional<Index> scarce_room(detail::ContextState& context, const Blueprint& blueprint,
                                 const std::optional<Workspace>& given);

}  // namespace wefft
