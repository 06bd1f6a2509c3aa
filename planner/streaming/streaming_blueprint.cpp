#include "planner/streaming/streaming_blueprint.hpp"

#include <algorithm>
#include <tuple>

#include "planner/base/fail.hpp"
#include "planner/emit/program_writer.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/streaming/streaming_lowering.hpp"

namespace wefft {
namespace {

constexpr Index kMebibyte = Index{1} << 20;
// A step costs the host about 20 us, in which a link moves 1 MiB.
constexpr Index kLeastStreamedBytes = 2 * kMebibyte;
constexpr Index kUsualSliceBytes = 64 * kMebibyte;
constexpr Index kLargestHeldSliceBytes = 1024 * kMebibyte;
// The first upload and the last download of a round overlap nothing.
constexpr Index kUsualSlices = 32;
// The threads that stage pageable memory pause at each slice, so a large array gets larger ones.
constexpr Index kSlicesOfLargeArray = 64;
constexpr Index kLargeSliceBytes = 256 * kMebibyte;
// An array that stays on the GPUs crosses the link one way at a time, so only a slice's kernels overlap nothing, and
// each further slice costs up to 0.4 ms.
constexpr Index kSlicesOfHeldArray = 8;
constexpr Index kManySlices = 512;
constexpr Index kEnoughSlicesToOverlap = 4;
// A link reaches its rate with runs of this length.
constexpr Index kLongRunBytes = 4096;
// With less, starting a further GPU's threads and copies takes longer than it saves.
constexpr Index kLeastBytesPerGpu = 16 * kMebibyte;
constexpr Index kFewRows = 64;

void require_streamable(const Operator& user) {
  constexpr std::array kResidentRoles{Role::state, Role::max, Role::min, Role::device_value};
  if (user.inputs == 0)
    fail<BadRequest>("the operator '{}' has no inputs, so there is nothing to stream; use a Plan", user.name);
  for (const Port& port : user.ports) {
    if (!contains(kResidentRoles, port.role) && port.length == 0) continue;
    fail<BadRequest>("'{}' is a {}{}, which a plan for the host's arrays cannot have; use a Plan", port.name,
                     name_of(port.role), port.length == 0 ? "" : " with a length");
  }
}

Problem on_one_rank(Problem problem) {
  if (problem.halo || has_stage(problem, Ghosts::add) || has_stage(problem, Ghosts::fill))
    fail<BadRequest>("a halo joins the blocks of ranks, and a host array is whole; use a Plan");
  for (const PipelineStage& stage : problem.pipeline) {
    if (const auto* user = std::get_if<Operator>(&stage)) require_streamable(*user);
  }
  if (problem.input.blocks.size() > 1 || problem.output.blocks.size() > 1 ||
      (problem.sphere && problem.sphere->wave_vectors.size() > 1)) {
    fail<BadRequest>("a host array is whole, so give at most one block or list for it");
  }
  if (problem.input_format != Format::full) fail<Unsupported>("a host array cannot have 16-bit numbers; use a Plan");
  if (problem.sphere && problem.in_place) fail<BadRequest>("a sphere in the host's memory cannot be in place");
  for (Storage* storage : {&problem.input, &problem.output}) {
    if (problem.shape.size() != 1) continue;
    for (Extents* layers : {&storage->ghosts, &storage->upper_ghosts}) std::erase(*layers, 0);
    if (!storage->blocks.empty() || !storage->ghosts.empty() || !storage->upper_ghosts.empty())
      fail<BadRequest>("a host array of one axis can have neither a block nor ghosts; leave them out");
  }
  problem.decomposition = {};
  problem.output_distribution = OutputDistribution::transposed;
  problem.whole_axis.reset();
  problem.wire = Wire::full;
  return problem;
}

// The bytes that the arrays between the rounds take on each GPU.
Index held_bytes(const Schedule& schedule) {
  Index end = 0;
  for (const Node& node : schedule.nodes) {
    const Place& place = schedule.values[node.outputs.front()].place;
    if (node.split.alive == 0 && place.buffer == Buffer::workspace)
      end = std::max(end, place.byte_offset + place.bytes);
  }
  return round_up(end, kArrayAlignment);
}

class StreamingPlanner {
 public:
  StreamingPlanner(const StreamingBlueprint& blueprint, Direction direction, Engine engine, const WorkspaceMeter& meter)
      : layouts_(blueprint.layouts),
        machine_(blueprint.machine),
        direction_(direction),
        choices_(with_options({}, engine, Transport::automatic)),
        meter_(meter),
        groupings_(groupings_of(blueprint.layouts.problem)) {
    const Schedule& whole = layouts_.schedules.front();
    bytes_ = whole.source().most_bytes();
    for (int node = 0; node < count(whole.nodes); ++node) bytes_ = std::max(bytes_, whole.output(node).most_bytes());
    const Index worth = std::clamp<Index>(bytes_ / kLeastBytesPerGpu, 1, machine_.gpus);
    gpus_ = machine_.must_use_all ? machine_.gpus : static_cast<int>(worth);
  }

  Index bytes() const { return bytes_; }

  StreamingSchedule schedule(const PassObserver& observe) {
    Candidate best = choose();
    if (observe) optimised(best.naive, observe);
    return std::move(best.schedule);
  }

 private:
  struct Candidate {
    Schedule naive;
    StreamingSchedule schedule;
  };

  Candidate choose() {
    std::optional<Candidate> single = best_of(1, false);
    const bool is_small = gpus_ == 1 && bytes_ < kLeastBytesPerGpu;
    const auto overlaps = [&](const SlicedRound& one) {
      return one.split.all_parts() >= kEnoughSlicesToOverlap * gpus_;
    };
    if (single && (is_small || std::ranges::all_of(single->schedule.rounds, overlaps))) return *single;
    // Between GPUs that are not peers, an array would pass through the host all the same.
    if (gpus_ == 1 || machine_.are_peers) {
      if (auto held = best_of(2, true)) return *held;
    }
    if (single) return *single;
    for (std::size_t groups = 2; groups <= groupings_.back().groups.size(); ++groups) {
      if (auto streamed = best_of(groups, false)) return *streamed;
    }
    refuse();
  }

  [[noreturn]] void refuse() const {
    const std::string remedy = machine_.why_no_more.empty() ? "allow more memory" : machine_.why_no_more;
    if (least_bytes_ <= machine_.memory_limit) {
      fail<BadRequest>("within {} of each GPU, the array would take over the limit of {} slices; {}",
                       readable_bytes(machine_.memory_limit), kMostStreamedSlices, remedy);
    }
    const Problem& problem = layouts_.problem;
    const Index longest = std::ranges::max(problem.shape);
    const bool is_one_line = longest > product(problem.shape) / longest &&
                             (!groupings_.back().fold || groupings_.back().fold->rows < kFewRows);
    fail<BadRequest>("the plan needs at least {} bytes ({}) of a GPU, and may have {} bytes; {}{}", least_bytes_,
                     readable_bytes(least_bytes_), machine_.memory_limit, remedy,
                     is_one_line
                         ? ". A long axis is split only if it is the problem's one axis, c2c or r2c, unpadded and "
                           "without a large prime factor; several signals can be a batch"
                         : "");
  }

  // Among the groupings with as many groups, long runs come first, and then little memory.
  std::optional<Candidate> best_of(std::size_t groups, bool held) {
    const auto merit = [](const StreamingSchedule& schedule) {
      Index run = kLongRunBytes;
      for (const SlicedRound& round : schedule.rounds) run = std::min(run, round.shortest_run());
      return std::tuple(run, -schedule.scratch_bytes, -schedule.workspace_bytes);
    };
    std::optional<Candidate> best;
    for (const Grouping& grouping : groupings_) {
      if (grouping.groups.size() != groups) continue;
      std::optional<Candidate> found = candidate_for(grouping, held);
      if (found && (!best || merit(found->schedule) > merit(best->schedule))) best = std::move(found);
    }
    return best;
  }

  Schedule optimised(Schedule schedule, const PassObserver& observe = {}) const {
    Choices choices;
    std::vector<std::string> notes;
    run_passes(schedule, layouts_.machine, choices, notes, observe);
    return schedule;
  }

  std::optional<Candidate> candidate_for(const Grouping& grouping, bool held) {
    const Blueprint streamed = make_blueprint(grouping.problem, layouts_.machine, {}, {SliceOf{grouping.problem}});
    const CallersArrays callers{layouts_.schedule(direction_), streamed.schedule(direction_), grouping.fold};
    // The thinnest slices show what the whole arrays need, and the rest of the memory decides how thick they get.
    const auto thinnest = [&](const Round& round) { return plan_slices(round, 0, 0, layouts_.machine, choices_, {}); };
    std::vector<SlicedRound> rounds;
    for (const Round& round : rounds_of(layouts_.problem, grouping, callers.streamed))
      rounds.push_back(thinnest(round));
    // In place, a slice may not overwrite the source of a later one.
    if (!can_place(lower_rounds(callers, rounds, gpus_, held)))
      rounds.push_back(thinnest(copying_round(grouping.problem, callers.target())));
    const Index limit =
        machine_.memory_limit - (held ? held_bytes(optimised(lower_rounds(callers, rounds, gpus_, held))) : 0);
    if (held && limit <= 0) return {};

    Index slices = 0;
    int gpus = held ? gpus_ : 1;
    for (SlicedRound& round : rounds) {
      round = slices_for(round, limit, held);
      gpus = std::max(gpus, static_cast<int>(std::min<Index>(gpus_, round.split.all_parts())));
      slices += round.split.all_parts();
    }
    const Schedule naive = lower_rounds(callers, rounds, gpus, held);
    Candidate candidate{naive, {optimised(naive), rounds, held}};
    least_bytes_ = std::min(least_bytes_, candidate.schedule.workspace_bytes);
    if (candidate.schedule.workspace_bytes > machine_.memory_limit || slices > kMostStreamedSlices) return {};
    // Thin slices beside an array that just fits are slower than streaming it.
    if (held && slices > kManySlices * count(rounds)) return {};
    return candidate;
  }

  SlicedRound slices_for(const Round& round, Index limit, bool held) const {
    const Index least =
        gpus_ == 1 ? kLeastStreamedBytes : std::min(kLeastStreamedBytes, bytes_ / (kEnoughSlicesToOverlap * gpus_));
    Index bytes =
        std::max(std::clamp(bytes_ / (kUsualSlices * gpus_), least, kUsualSliceBytes), 2 * bytes_ / kManySlices);
    bytes = std::max(bytes, std::min(bytes_ / (kSlicesOfLargeArray * gpus_), kLargeSliceBytes));
    if (held) bytes = std::max(bytes, std::min(bytes_ / (kSlicesOfHeldArray * gpus_), kLargestHeldSliceBytes));
    const auto cut = [&] {
      return plan_slices(round, std::min(bytes, limit / 2), limit, layouts_.machine, choices_, meter_);
    };
    SlicedRound sliced = cut();
    while (sliced.shortest_run() < kLongRunBytes && bytes < limit / 2 &&
           sliced.split.all_parts() >= kUsualSlices * gpus_) {
      bytes = 2 * bytes + 1;
      sliced = cut();
    }
    return sliced;
  }

  const Blueprint& layouts_;
  const StreamingMachine& machine_;
  Direction direction_;
  Choices choices_;
  const WorkspaceMeter& meter_;
  std::vector<Grouping> groupings_;
  /// The bytes of the largest array.
  Index bytes_ = 0;
  int gpus_ = 1;
  /// The least that any candidate takes on a GPU.
  Index least_bytes_ = std::numeric_limits<Index>::max();
};

}  // namespace

StreamingBlueprint make_streaming_blueprint(const Problem& problem, const StreamingMachine& machine, Engine engine,
                                            const WorkspaceMeter& meter, const PassObserver& observe) {
  StreamingBlueprint blueprint{
      make_blueprint(on_one_rank(problem), {.gpu = machine.gpu, .compiles_sparingly = machine.compiles_sparingly}),
      machine};
  for (Direction direction : directions_of(problem)) {
    StreamingPlanner planner(blueprint, direction, engine, meter);
    const StreamingSchedule& schedule = blueprint.schedules[static_cast<int>(direction)] = planner.schedule(observe);
    if (direction != Direction::forward || schedule.gpus == machine.gpus) continue;
    blueprint.notes.push_back(
        fmt::format("it takes {} of the {} GPUs: {}", schedule.gpus, machine.gpus,
                    planner.bytes() < kLeastBytesPerGpu * machine.gpus && !machine.must_use_all
                        ? fmt::format("more would be slower for {}", readable_bytes(planner.bytes()))
                        : "the array cannot be cut into more slices"));
  }
  return blueprint;
}

Program make_streaming_program(const StreamingBlueprint& blueprint, Direction direction) {
  require_direction(blueprint.layouts.problem, direction);
  return write_program(blueprint.schedule(direction), 0, 1);
}

}  // namespace wefft
