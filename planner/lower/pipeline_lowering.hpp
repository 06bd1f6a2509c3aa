// The naive schedule of a pipeline: its stages in turn, and then the totals of its reductions.
#pragma once

#include "planner/lower/transform_lowering.hpp"

namespace wefft {

/// Makes a problem a slice of a larger one, whose indices and shape its operators see.
struct SliceOf {
  Problem whole;
  /// If it is set, the slices are cut from this fold of `whole`, and their transforms include its twiddle.
  std::optional<Fold> fold = {};
  std::vector<int> sliced_dims = {};
};

Schedule lower_pipeline(const Problem& problem, const SettledTransform& transform, const Machine& machine,
                        const Choices& choices, const std::optional<SliceOf>& slice);

}  // namespace wefft
