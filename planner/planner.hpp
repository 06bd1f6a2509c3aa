// The planner's entry point: Problem + Machine + Choices -> Program.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "planner/ir/program.hpp"
#include "planner/ir/schedule.hpp"
#include "planner/problem/choices.hpp"
#include "planner/problem/machine.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// A planned problem. It is the same on every rank, and its size does not grow with their number.
struct Blueprint {
  Problem problem;
  Machine machine;
  /// With nothing left open.
  Choices choices;
  /// Why the planner chose as it did, where a user may wonder.
  std::vector<std::string> notes;
  /// A pipeline runs only forward. Its other schedule is no more than the layout of its result.
  std::array<Schedule, 2> schedules;
  /// A workspace that is made for it is this many times what it needs, so that the plans of other k-points can share
  /// it.
  double headroom = 1;

  const Schedule& schedule(Direction direction) const { return schedules[static_cast<int>(direction)]; }
};

/// Throws `BadRequest` or `Unsupported`. What `fixed` sets is kept.
Blueprint make_blueprint(const Problem& problem, const Machine& machine, const Choices& fixed = {});

/// Both, unless it is a pipeline, or a halo of elements that cannot be added.
std::vector<Direction> directions_of(const Problem& problem);
/// Throws `BadRequest` for any other.
void require_direction(const Problem& problem, Direction direction);

/// Costs O(the rank's peers). The result is not yet verified.
Program make_program(const Blueprint& blueprint, Direction direction, int rank);

/// Adds the engine and transport of `PlanOptions` to choices, unless they are automatic.
Choices with_options(Choices choices, Engine engine, Transport transport);

}  // namespace wefft
