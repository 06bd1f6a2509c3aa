// Writes a naive schedule, in which every data movement is a node of its own.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Each node that it appends reads the current value, and its result becomes the current value.
class ScheduleBuilder {
 public:
  ScheduleBuilder(const Problem& problem, const Machine& machine, Transport transport, Direction direction,
                  DistributedArray source);

  const DistributedArray& current() const { return schedule.values[current_].array; }
  int current_value() const { return current_; }
  void continue_from(int value) { current_ = value; }

  /// Returns the number of the port's value.
  int add_port(const PortArray& port);
  Node& append(decltype(Node::work) work, DistributedArray result);
  /// Appends a kernel with operators, whose ports must have been added.
  void apply(Apply apply, DistributedArray result);
  /// Appends a copy, after an exchange if that is needed.
  void move_to(const DistributedArray& next, bool for_library = false);
  /// Makes the current value the result, after a move to `target` if that is given.
  void end(const std::optional<DistributedArray>& target = {});

  Schedule schedule;

 private:
  Wire wire_;
  int current_ = Schedule::kSource;
  std::vector<int> port_values_;
};

}  // namespace wefft
