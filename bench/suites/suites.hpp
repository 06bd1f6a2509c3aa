// The named lists of cases.
#pragma once

#include <string>
#include <vector>

#include "bench/harness/row.hpp"
#include "wefft/plan.hpp"

namespace wefft::bench {

/// What a row's baseline is.
enum class Versus { undistributed, unchunked, nothing };

struct Case {
  Problem problem;
  int ranks = 1;
  PlanOptions options = {};
  std::vector<Direction> directions = {Direction::forward, Direction::backward};
  /// These also measure the host's time for a call (with a second set of arrays), for planning, and for loading a plan.
  bool times_calls = false;
  bool times_planning = false;
  bool times_loading = false;
  /// Its rows count towards the geometric mean of this name, if any.
  std::string group = {};
  /// Its name starts with the group's, so that a filter can pick the group, and each direction has a mean of its own.
  bool is_named_by_group = false;
  Launch launch = Launch::direct;
  Versus versus = Versus::undistributed;
  /// A job on one node is taken to be on two.
  bool across_nodes = false;
  /// Why it is skipped, if it is.
  std::string obstacle = {};

  /// Returns a name such as "512x512x512 r2c f32 on 2x4, cufft, forward".
  std::string name(Direction direction) const;
  /// Returns the name of the geometric mean that its row counts towards, or an empty one.
  std::string mean_name(Direction direction) const;
};

/// The cases of a suite that puts all ranks on one device. For any other name, throws `BadRequest` with all names.
std::vector<Case> suite_cases(const std::string& suite);

}  // namespace wefft::bench
