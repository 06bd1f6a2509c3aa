// The nodes of one direction of a transform.
#pragma once

#include <optional>
#include <vector>

#include "planner/lower/local_transforms.hpp"
#include "planner/lower/route.hpp"
#include "planner/lower/schedule_builder.hpp"

namespace wefft {

/// A transform with every choice settled that its nodes depend on.
struct SettledTransform {
  Route route;
  /// The local transforms are in the order of the forward direction.
  std::vector<LocalTransform> locals;
  int row_alignment = 1;
};

/// Where a transform stands in a pipeline.
struct TransformPlace {
  std::optional<int> stage = {};
  /// A slice of a folded array has a fold here, though its route has none.
  Frame frame = {};
  /// Operators come next on the side of the spectrum.
  bool meets_operators = false;
};

/// Appends the transform without its scaling, and leaves the data where its last local transform does.
void append_transform(ScheduleBuilder& builder, const SettledTransform& transform, Direction direction,
                      const TransformPlace& place);

Schedule lower_transform(const SettledTransform& transform, const Machine& machine, Transport transport,
                         Direction direction);

}  // namespace wefft
