// The planner's entry point for arrays in the host's memory.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "planner/streaming/slicing.hpp"

namespace wefft {

constexpr Index kMostStreamedSlices = Index{1} << 17;

struct StreamingMachine {
  /// The ranks that could take slices, each with a GPU and a link of its own.
  int gpus = 1;
  bool must_use_all = false;
  bool are_peers = true;
  /// The bytes that the plan may take on each GPU.
  Index memory_limit = 0;
  Gpu gpu = {};
  bool compiles_sparingly = false;
  /// A refusal gives this reason, if the limit is not the caller's.
  std::string why_no_more = {};
};

struct StreamingSchedule : Schedule {
  std::vector<SlicedRound> rounds = {};
  /// The array stays on the GPUs between the rounds.
  bool is_held = false;

  /// Each round has three nodes, of which this is the second.
  const Node& plan_node(int round) const { return nodes[3 * round + 1]; }
};

struct StreamingBlueprint {
  /// The problem on one rank, which gives the layouts of the caller's arrays.
  Blueprint layouts;
  StreamingMachine machine;
  /// There is a schedule for each direction. A pipeline has only the first.
  std::array<StreamingSchedule, 2> schedules = {};
  /// Why the plan takes as many GPUs as it does.
  std::vector<std::string> notes = {};

  const StreamingSchedule& schedule(Direction direction) const { return schedules[static_cast<int>(direction)]; }
  Index device_bytes() const { return std::max(schedules[0].workspace_bytes, schedules[1].workspace_bytes); }
};

/// Throws `BadRequest` or `Unsupported`. Without a `meter`, it leaves no room for the library's work area.
StreamingBlueprint make_streaming_blueprint(const Problem& problem, const StreamingMachine& machine,
                                            Engine engine = Engine::automatic, const WorkspaceMeter& meter = {},
                                            const PassObserver& observe = {});

/// There is one program, the host's, whose steps name their GPUs. Its workspace is theirs, one after another.
Program make_streaming_program(const StreamingBlueprint& blueprint, Direction direction);

/// The rounds as text, for people to read.
std::string describe(const StreamingBlueprint& blueprint, Direction direction);

}  // namespace wefft
