#include "planner/streaming/streaming_blueprint.hpp"

#include <algorithm>
#include <tuple>

#include "planner/base/fail.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/streaming/half_spectra.hpp"
#include "planner/streaming/moved_operators.hpp"

namespace wefft {
namespace {

constexpr Index kMebibyte = Index{1} << 20;
// A step costs the host about 20 us, in which a link moves 1 MiB.
constexpr Index kLeastTileBytes = 2 * kMebibyte;
constexpr Index kUsualTileBytes = 64 * kMebibyte;
constexpr Index kLargestHeldTileBytes = 1024 * kMebibyte;
// The first upload and the last download of a round overlap nothing.
constexpr Index kUsualTiles = 32;
// The threads that stage pageable memory pause at each tile, so a large array gets larger ones.
constexpr Index kTilesOfLargeArray = 64;
constexpr Index kLargeTileBytes = 256 * kMebibyte;
// An array that stays on the GPUs crosses the link one way at a time, so only a tile's kernels overlap nothing, and
// each further tile costs up to 0.4 ms.
constexpr Index kTilesOfHeldArray = 8;
constexpr Index kManyTiles = 512;
constexpr Index kEnoughTilesToOverlap = 4;
// A link reaches its rate with runs of this length.
constexpr Index kLongRunBytes = 4096;
// With less, starting a further GPU's threads and copies takes longer than it saves.
constexpr Index kLeastBytesPerGpu = 16 * kMebibyte;
constexpr Index kFewRows = 64;

// One way to group the axes of the problem, or of its fold.
struct Way {
  Problem problem;
  AxisGroups groups;
  std::optional<Fold> fold = {};
};

Problem on_one_rank(Problem problem) {
  if (problem.halo) fail<BadRequest>("a halo joins the blocks of ranks, and a host array is whole; use a Plan");
  if (problem.input.blocks.size() > 1 || problem.output.blocks.size() > 1 ||
      (problem.sphere && problem.sphere->wave_vectors.size() > 1)) {
    fail<BadRequest>("a host array is whole, so give at most one block or list for it");
  }
  if (problem.sphere && problem.in_place) fail<BadRequest>("a sphere in the host's memory cannot be in place");
  for (Storage* storage : {&problem.input, &problem.output}) {
    if (problem.shape.size() != 1) continue;
    if (storage->ghosts == Extents{0}) storage->ghosts.clear();
    if (!storage->blocks.empty() || !storage->ghosts.empty())
      fail<BadRequest>("a host array of one axis can have neither a block nor ghosts; leave them out");
  }
  problem.decomposition = {};
  problem.output_distribution = OutputDistribution::transposed;
  problem.whole_axis.reset();
  problem.wire = Wire::full;
  return problem;
}

std::vector<Way> ways_of(const Problem& problem) {
  std::vector<Way> ways;
  const Problem plain = count(problem.shape) > 1 ? problem : on_two_axes(problem, {1, problem.shape.front()});
  for (AxisGroups& groups : axis_groupings(plain)) ways.push_back({plain, std::move(groups)});
  if (count(problem.shape) > 1) return ways;
  const auto is_operator = [](const PipelineStage& stage) { return std::holds_alternative<Operator>(stage); };
  if (!problem.pipeline.empty() && std::ranges::all_of(problem.pipeline, is_operator)) return ways;
  const Dimensions dimensions(problem);
  const Fold fold = fold_of(problem.shape.front());
  // With fewer columns, half of them would be all.
  if (dimensions.lengths.back() != problem.shape.front() || fold.rows == 1 || fold.columns < 3) return ways;
  if (dimensions.kinds.back() == c2c) ways.push_back({on_two_axes(problem, fold), {{1}, {2}}, fold});
  if (dimensions.kinds.back() == r2c) ways.push_back({on_two_axes(problem, fold), {{3, 1}, {2}}, fold});
  return ways;
}

Index least_tiles(const StreamingSchedule& schedule) {
  Index tiles = kMostTiles;
  for (const TiledRound& round : schedule.rounds) tiles = std::min(tiles, round.tile_count());
  return tiles;
}

class HostPlanner {
 public:
  HostPlanner(const StreamingBlueprint& blueprint, Engine engine, const WorkspaceMeter& meter)
      : layouts_(blueprint.layouts),
        machine_(blueprint.machine),
        one_gpu_(blueprint.layouts.machine),
        choices_(with_options({}, engine, Transport::automatic)),
        meter_(meter),
        ways_(ways_of(blueprint.layouts.problem)) {
    for (const DistributedArray& array : blueprint.layouts.schedules.front().arrays)
      bytes_ = std::max(bytes_, array.most_bytes());
    const Index worth = std::clamp<Index>(bytes_ / kLeastBytesPerGpu, 1, machine_.gpus);
    gpus_ = machine_.must_use_all ? machine_.gpus : static_cast<int>(worth);
  }

  Index bytes() const { return bytes_; }

  StreamingSchedule schedule(Direction direction) {
    std::optional<StreamingSchedule> single = best_of(1, direction, false);
    const bool is_small = gpus_ == 1 && bytes_ < kLeastBytesPerGpu;
    if (single && (is_small || least_tiles(*single) >= kEnoughTilesToOverlap * gpus_)) return *single;
    // Between GPUs that are not peers, an array would pass through the host all the same.
    if (gpus_ == 1 || machine_.are_peers) {
      if (auto resident = best_of(2, direction, true)) return *resident;
    }
    if (single) return *single;
    for (std::size_t groups = 2; groups <= ways_.back().groups.size(); ++groups) {
      if (auto streamed = best_of(groups, direction, false)) return *streamed;
    }
    refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    const std::string remedy = machine_.why_no_more.empty() ? "allow more memory" : machine_.why_no_more;
    if (least_bytes_ <= machine_.memory_limit) {
      fail<BadRequest>("within {} of each GPU, the array would take over the limit of {} tiles; {}",
                       readable_bytes(machine_.memory_limit), kMostTiles, remedy);
    }
    const Problem& problem = layouts_.problem;
    const Index longest = std::ranges::max(problem.shape);
    const bool is_one_line =
        longest > product(problem.shape) / longest && (!ways_.back().fold || ways_.back().fold->rows < kFewRows);
    fail<BadRequest>("the plan needs at least {} bytes ({}) of a GPU, and may have {} bytes; {}{}", least_bytes_,
                     readable_bytes(least_bytes_), machine_.memory_limit, remedy,
                     is_one_line
                         ? ". A long axis is split only if it is the problem's one axis, c2c or r2c, unpadded and "
                           "without a large prime factor; several signals can be a batch"
                         : "");
  }

  // Of those with as many groups: long runs first, and then tiles that are no larger than was asked.
  std::optional<StreamingSchedule> best_of(std::size_t groups, Direction direction, bool is_resident) {
    const auto merit = [](const StreamingSchedule& schedule) {
      Index run = kLongRunBytes;
      for (const TiledRound& round : schedule.rounds) run = std::min(run, round.shortest_run());
      return std::tuple(run, -schedule.between.scratch_bytes, -schedule.device_bytes);
    };
    std::optional<StreamingSchedule> best;
    for (const Way& way : ways_) {
      if (way.groups.size() != groups) continue;
      std::optional<StreamingSchedule> found = schedule_of(way, direction, is_resident);
      if (found && (!best || merit(*found) > merit(*best))) best = std::move(found);
    }
    return best;
  }

  std::optional<StreamingSchedule> schedule_of(const Way& way, Direction direction, bool is_resident) {
    StreamingSchedule schedule{{}, {}, make_blueprint(way.problem, one_gpu_).schedule(direction)};
    const DistributedArray& target = schedule.whole.arrays.back();
    std::vector<Round> rounds =
        rounds_of(way.problem, direction, way.groups, schedule.whole.arrays.front(), target, way.fold);
    schedule.has_half_spectra = way.fold && Dimensions(way.problem).real_dim;
    if (way.fold) lay_out_tables(schedule.whole, layouts_.schedule(direction));
    if (schedule.has_half_spectra) restrict_to_line(schedule.whole, layouts_.schedule(direction));
    std::optional<HostPlaces> between = place_between_rounds(schedule.whole, rounds, is_resident ? gpus_ : 0);
    if (!between) {
      rounds.push_back(copying_round(way.problem, target));
      between = place_between_rounds(schedule.whole, rounds, is_resident ? gpus_ : 0);
    }
    schedule.between = std::move(between.value());
    const Index limit = machine_.memory_limit - schedule.between.resident_bytes;
    if (is_resident && limit <= 0) return {};
    Index tiles = 0;
    for (const Round& round : rounds) {
      const TiledRound& tiled = schedule.rounds.emplace_back(tiles_for(round, limit, is_resident));
      schedule.device_bytes = std::max(schedule.device_bytes, tiled.stations.end());
      schedule.gpus = std::max(schedule.gpus, static_cast<int>(std::min<Index>(gpus_, tiled.tile_count())));
      tiles += tiled.tile_count();
    }
    if (is_resident) schedule.gpus = gpus_;
    schedule.device_bytes += schedule.between.resident_bytes;
    least_bytes_ = std::min(least_bytes_, schedule.device_bytes);
    if (schedule.device_bytes > machine_.memory_limit || tiles > kMostTiles) return {};
    // Thin tiles beside an array that just fits are slower than streaming it.
    if (is_resident && tiles > kManyTiles * count(rounds)) return {};
    return schedule;
  }

  TiledRound tiles_for(const Round& round, Index limit, bool is_resident) const {
    const Index least =
        gpus_ == 1 ? kLeastTileBytes : std::min(kLeastTileBytes, bytes_ / (kEnoughTilesToOverlap * gpus_));
    Index bytes = std::max(std::clamp(bytes_ / (kUsualTiles * gpus_), least, kUsualTileBytes), 2 * bytes_ / kManyTiles);
    bytes = std::max(bytes, std::min(bytes_ / (kTilesOfLargeArray * gpus_), kLargeTileBytes));
    if (is_resident) bytes = std::max(bytes, std::min(bytes_ / (kTilesOfHeldArray * gpus_), kLargestHeldTileBytes));
    const auto cut = [&] {
      return cut_into_tiles(round, std::min(bytes, limit / 2), limit, one_gpu_, choices_, meter_);
    };
    TiledRound tiled = cut();
    while (tiled.shortest_run() < kLongRunBytes && bytes < limit / 2 && tiled.tile_count() >= kUsualTiles * gpus_) {
      bytes = 2 * bytes + 1;
      tiled = cut();
    }
    return tiled;
  }

  const Blueprint& layouts_;
  const StreamingMachine& machine_;
  const Machine& one_gpu_;
  Choices choices_;
  const WorkspaceMeter& meter_;
  /// By the number of groups.
  std::vector<Way> ways_;
  /// Of the largest array.
  Index bytes_ = 0;
  int gpus_ = 1;
  /// On a GPU, of all that were tried.
  Index least_bytes_ = std::numeric_limits<Index>::max();
};

}  // namespace

StreamingBlueprint make_streaming_blueprint(const Problem& problem, const StreamingMachine& machine, Engine engine,
                                            const WorkspaceMeter& meter) {
  StreamingBlueprint blueprint{make_blueprint(on_one_rank(problem), {.gpu = machine.gpu}), machine};
  const WorkspaceMeter measure = meter ? meter : WorkspaceMeter(own_workspace);
  for (Direction direction : directions_of(problem)) {
    HostPlanner planner(blueprint, engine, measure);
    const StreamingSchedule& schedule = blueprint.schedules[static_cast<int>(direction)] = planner.schedule(direction);
    if (direction != Direction::forward || schedule.gpus == machine.gpus) continue;
    blueprint.notes.push_back(
        fmt::format("it takes {} of the {} GPUs: {}", schedule.gpus, machine.gpus,
                    planner.bytes() < kLeastBytesPerGpu * machine.gpus && !machine.must_use_all
                        ? fmt::format("more would be slower for {}", readable_bytes(planner.bytes()))
                        : "the array cannot be cut into more tiles"));
  }
  return blueprint;
}

}  // namespace wefft
