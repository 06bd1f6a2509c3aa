// A host plan's rounds as text.
#include <fmt/ranges.h>

#include "planner/problem/names.hpp"
#include "planner/streaming/streaming_blueprint.hpp"

namespace wefft {
namespace {

std::string_view name_of_place(const Place& place) {
  constexpr std::array kNames{"the source", "the target", "the GPUs' memory", "", "the scratch"};
  return kNames[static_cast<int>(place.buffer)];
}

std::string work_of(const TiledRound& round) {
  std::vector<std::string> labels;
  for (const Step& step : make_program(round.plans.front(), round.direction, 0).steps) {
    if (step.chunk == 0) labels.push_back(step.label);
  }
  return fmt::format("{}", fmt::join(labels, "; "));
}

}  // namespace

std::string describe(const StreamingBlueprint& blueprint, Direction direction) {
  require_direction(blueprint.layouts.problem, direction);
  const StreamingSchedule& schedule = blueprint.schedule(direction);
  std::string text = fmt::format("{} {}, in the host's memory, {} on {} GPU(s)\n", name_of(direction),
                                 summary(blueprint.layouts.problem),
                                 schedule.between.resident_bytes > 0 ? "held" : "streamed", schedule.gpus);
  for (const std::string& note : blueprint.notes) text += fmt::format("note: {}\n", note);
  for (int index = 0; index < count(schedule.rounds); ++index) {
    const TiledRound& round = schedule.rounds[index];
    const DistributedArray& tile = source_of(round.plans.front(), round.direction);
    text += fmt::format("\nround {}: {} tile(s) of {} ({})\n    upload from {}\n    {}\n    download to {}\n", index,
                        round.tile_count(), shape_text(tile.shape), readable_bytes(tile.most_bytes()),
                        name_of_place(schedule.between.places[index]), work_of(round),
                        name_of_place(schedule.between.places[index + 1]));
  }
  return text + fmt::format("\nrounds {}, on each GPU {} of at most {}, host scratch {}\n", schedule.rounds.size(),
                            readable_bytes(blueprint.device_bytes()), readable_bytes(blueprint.machine.memory_limit),
                            readable_bytes(schedule.between.scratch_bytes));
}

}  // namespace wefft
