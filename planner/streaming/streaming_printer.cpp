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

std::string work_of(const SlicedRound& round) {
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
  std::string text =
      fmt::format("{} {}, in the host's memory, {} on {} GPU(s)\n", name_of(direction),
                  summary(blueprint.layouts.problem), schedule.is_held ? "held" : "streamed", schedule.gpus);
  for (const std::string& note : blueprint.notes) text += fmt::format("note: {}\n", note);
  for (int index = 0; index < count(schedule.rounds); ++index) {
    const SlicedRound& round = schedule.rounds[index];
    const DistributedArray& slice = round.plans.front().schedule(round.direction).source();
    const Node* plan = &schedule.plan_node(index);
    text += fmt::format("\nround {}: {} slice(s) of {} ({})\n    upload from {}\n    {}\n    download to {}\n", index,
                        round.split.all_parts(), shape_text(slice.shape), readable_bytes(slice.most_bytes()),
                        name_of_place(schedule.values[(plan - 1)->inputs.front()].place), work_of(round),
                        name_of_place(schedule.values[(plan + 1)->outputs.front()].place));
  }
  return text + fmt::format("\nrounds {}, on each GPU {} of at most {}, host scratch {}\n", schedule.rounds.size(),
                            readable_bytes(blueprint.device_bytes()), readable_bytes(blueprint.machine.memory_limit),
                            readable_bytes(schedule.scratch_bytes));
}

}  // namespace wefft
