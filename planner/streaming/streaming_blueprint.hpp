// The planner's entry point for arrays in the host's memory.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "planner/streaming/streaming_placement.hpp"
#include "planner/streaming/tiles.hpp"

namespace wefft {

constexpr Index kMostTiles = Index{1} << 17;

struct StreamingMachine {
  /// The ranks that could take tiles, each with a GPU and a link of its own.
  int gpus = 1;
  bool must_use_all = false;
  bool are_peers = true;
  /// For each.
  Index memory_limit = 0;
  Gpu gpu = {};
  /// For a refusal, if the limit is not the caller's.
  std::string why_no_more = {};
};

struct StreamingSchedule {
  std::vector<TiledRound> rounds;
  HostPlaces between;
  /// Of the problem on one rank, folded if it has one axis: the caller's arrays and ports.
  Schedule whole;
  /// `whole` is restricted to the line of a real fold.
  bool has_half_spectra = false;
  int gpus = 1;
  /// On each GPU. The arrays that stay there come last.
  Index device_bytes = 0;
};

struct StreamingBlueprint {
  /// Of the problem on one rank, for its layouts.
  Blueprint layouts;
  StreamingMachine machine;
  /// A pipeline has only the first.
  std::array<StreamingSchedule, 2> schedules = {};
  /// Why it takes as many GPUs as it does.
  std::vector<std::string> notes = {};

  const StreamingSchedule& schedule(Direction direction) const { return schedules[static_cast<int>(direction)]; }
  Index device_bytes() const { return std::max(schedules[0].device_bytes, schedules[1].device_bytes); }
};

/// Throws `BadRequest` or `Unsupported`. Without a `meter`, it leaves no room for the library's work area.
StreamingBlueprint make_streaming_blueprint(const Problem& problem, const StreamingMachine& machine,
                                            Engine engine = Engine::automatic, const WorkspaceMeter& meter = {});

/// One program, the host's, whose steps name their GPUs. Its workspace is theirs, one after another. After the result,
/// its values are the ports, and then the tiles' shares of each sum, as further ports.
Program make_streaming_program(const StreamingBlueprint& blueprint, Direction direction);

/// For people to read.
std::string describe(const StreamingBlueprint& blueprint, Direction direction);

}  // namespace wefft
