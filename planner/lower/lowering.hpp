// From a problem to the naive schedule, in which every data movement is a step of its own.
#pragma once

#include <vector>

#include "planner/ir/schedule.hpp"
#include "planner/lower/axis_body.hpp"
#include "planner/lower/local_transforms.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// The caller's input (forward) or output (backward) array: the one that `direction` reads.
DistributedArray source_array(const Problem& problem, const std::vector<Phase>& phases, Direction direction);

/// A forward one, with no operations yet.
Schedule empty_schedule(const Problem& problem, const Machine& machine, const Choices& choices,
                        DistributedArray source);

/// Adds operations to the end of a schedule.
class Lowering {
 public:
  Lowering(const Problem& problem, const Choices& choices, Schedule schedule)
      : Lowering(problem, Dimensions(problem), choices, std::move(schedule)) {}
  /// For arrays that hold less of the spectrum than the problem says.
  Lowering(const Problem& problem, Dimensions dimensions, const Choices& choices, Schedule schedule)
      : problem_(problem), dimensions_(std::move(dimensions)), choices_(choices), schedule_(std::move(schedule)) {}

  const DistributedArray& current() const { return schedule_.arrays.back(); }

  /// `stages` are those of the forward transform, and `place` is that in a pipeline.
  void transform(std::vector<LocalTransform> stages, Direction direction, std::optional<int> place = {});
  /// One of them. `loaded_order` is that of the array which a generated kernel reads.
  void run(const LocalTransform& stage, const Order& loaded_order, Direction direction, std::optional<int> place = {});
  /// A copy, after an exchange if that is needed.
  void move_to(const DistributedArray& next, bool for_library);
  void append(Operation operation, DistributedArray result);

  Schedule finish(const DistributedArray& result);
  Schedule take() { return std::move(schedule_); }

 private:
  void run_library(const LocalTransform& stage, const AxisBody& body, const DistributedArray& result);
  DistributedArray stage_array(const DistributedArray& like, const LocalTransform& stage, const Order& order) const;

  const Problem& problem_;
  Dimensions dimensions_;
  const Choices& choices_;
  Schedule schedule_;
};

/// Without scaling, which `place_scale` adds.
Schedule lower(const Problem& problem, const Machine& machine, const Choices& choices, const std::vector<Phase>& phases,
               const std::vector<LocalTransform>& stages, Direction direction);

}  // namespace wefft
