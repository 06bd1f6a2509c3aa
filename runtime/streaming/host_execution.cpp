// One call of a host plan.
#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/streaming/moved_operators.hpp"
#include "runtime/plan/ports.hpp"
#include "runtime/streaming/host_state.hpp"
#include "runtime/streaming/step_queues.hpp"

namespace wefft::detail {
namespace {

// Threads that pack shorter runs are faster than a copy engine that takes them one by one.
constexpr Index kShortestDirectRun = 512;

}  // namespace

class HostPlanState::Execution {
 public:
  Execution(HostPlanState& plan, Direction direction, const Arguments& arguments)
      : plan_(plan),
        schedule_(plan.blueprint_.schedule(direction)),
        program_(plan.programs(direction).front()),
        arguments_(arguments),
        scratch_(plan.scratch_.data()),
        first_shares_(program_.result() + 1 + count(arguments.ports)) {
    for (int port = 0; port < count(arguments.ports); ++port)
      shares_.emplace_back(program_.values[first_shares_ + port].size);
    for (int value = 0; value < first_shares_; ++value) is_pinned_.push_back(find_if_pinned(value));
    plan_.is_running_ = true;
  }
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() { plan_.is_running_ = false; }

  void run() {
    try {
      run_in_queues(
          program_, [&](const Step& step) { run_step(step); }, plan_.progress_);
    } catch (...) {
      // The caller may free its arrays next.
      for (const Lane& lane : plan_.lanes_) lane.context.synchronize();
      throw;
    }
    add_shares();
  }

 private:
  bool find_if_pinned(int number) {
    const Value& value = program_.values[number];
    const int gpu = plan_.lanes_.front().context.gpu();
    if (value.buffer == Buffer::workspace || value.size == 0 || gpu < 0) return false;
    const std::byte* first = address_of(number);
    return is_pinned(first, gpu) && is_pinned(first + value.size * value.element.bytes() - 1, gpu);
  }

  std::byte* address_of(int number) {
    const Value& value = program_.values[number];
    const Index per_gpu = plan_.blueprint_.device_bytes();
    if (value.buffer == Buffer::workspace)
      return plan_.lanes_[value.byte_offset / per_gpu].memory.get() + value.byte_offset % per_gpu;
    if (value.buffer == Buffer::scratch) return scratch_ + value.byte_offset;
    const void* array = value.buffer == Buffer::source   ? arguments_.source
                        : value.buffer == Buffer::target ? arguments_.target
                        : number < first_shares_         ? arguments_.ports[value.port]
                                                         : shares_[number - first_shares_].data();
    return static_cast<std::byte*>(const_cast<void*>(array));
  }

  void run_step(const Step& step) {
    if (const auto* transfer = std::get_if<TransferStep>(&step.work)) return run_transfer(*transfer);
    const auto& tile = std::get<SliceStep>(step.work);
    Lane& lane = plan_.lanes_[tile.gpu];
    const TiledRound& round = schedule_.rounds[tile.round];
    Plan& plan = *lane.plans[static_cast<int>(program_.direction)][tile.round][round.plan_of(tile.tile)];
    const Arguments arguments = arguments_for(tile, round, lane.kernels->stream());
    std::unique_lock alone(plan_.cpu_kernels_, std::defer_lock);
    if (!lane.context.on_gpu()) alone.lock();
    plan.execute(round.direction, {&arguments, 1});
    lane.kernels->finish();
  }

  std::vector<std::byte*> arrays_of(const Map& map) {
    std::vector<std::byte*> arrays;
    for (const Piece& piece : map) arrays.push_back(address_of(piece.value));
    arrays.erase(std::unique(arrays.begin(), arrays.end()), arrays.end());
    return arrays;
  }

  Arguments arguments_for(const SliceStep& tile, const TiledRound& round, Stream stream) {
    const Blueprint& plan = round.plans[round.plan_of(tile.tile)];
    const std::vector<std::byte*> loaded = arrays_of(tile.load);
    const std::vector<std::byte*> stored = arrays_of(tile.store);
    auto read = loaded.begin();
    auto written = stored.begin();
    Arguments own{*read++, nullptr, stream};
    if (target_of(plan, round.direction).most_bytes() > 0) own.target = *written++;
    for (const PortArray& array : plan.schedules.front().ports) {
      const Port& port = array.port;
      const auto dim = std::ranges::find(round.cut_dims, port.name, tile_start_port);
      own.ports.push_back(port.role != Role::parameter  ? *(is_written(port.role) ? written++ : read++)
                          : dim != round.cut_dims.end() ? &tile.tile.lower[*dim]
                                                        : arguments_.ports[port_number(schedule_.whole, port.name)]);
    }
    return own;
  }

  void run_transfer(const TransferStep& transfer) {
    SliceMover& mover = *plan_.lanes_[transfer.gpu].movers[transfer.is_upload ? 0 : 1];
    for (const Move& move : transfer.moves) {
      const Piece& source = move.sources.front();
      const Piece& inside = transfer.is_upload ? move.target : source;
      const int outside = (transfer.is_upload ? source : move.target).value;
      const StridedCopy copy =
          StridedCopy::between(address_of(move.target.value), move.target, address_of(source.value), source,
                               program_.values[outside].element.bytes(), inside);
      const bool is_direct = outside < first_shares_ && is_pinned_[outside] &&
                             (copy.loops.empty() || copy.run_bytes >= kShortestDirectRun);
      if (is_direct || program_.values[outside].buffer == Buffer::workspace) {
        mover.link().copy(copy);
      } else if (inside.span() != volume(inside.box)) {
        fail<InternalError>("a staged copy has gaps in its tile");
      } else if (transfer.is_upload) {
        mover.upload_staged(copy);
      } else {
        mover.download_staged(copy);
      }
    }
    mover.link().finish();
  }

  // The shares are added in the order of the steps, whenever those ran, so that a sum always has the same bits.
  void add_shares() {
    for (int port = 0; port < count(shares_); ++port) {
      if (shares_[port].empty()) continue;
      auto* totals = static_cast<double*>(const_cast<void*>(arguments_.ports[port]));
      std::fill_n(totals, program_.values[program_.result() + 1 + port].size, 0.0);
      for (const Step& step : program_.steps) {
        const std::vector<Accesses> accesses = accesses_of(step);
        for (const Piece* share : accesses.front().writes) {
          for (Index part = 0; share->value == first_shares_ + port && part < volume(share->box); ++part)
            totals[share->box.lower[1] + part] += shares_[port][share->offset + part];
        }
      }
    }
  }

  HostPlanState& plan_;
  const StreamingSchedule& schedule_;
  const Program& program_;
  const Arguments& arguments_;
  std::byte* scratch_;
  /// The number of the value that has the tiles' shares of the first port.
  int first_shares_;
  std::vector<std::vector<double>> shares_;
  /// For each value, whether its memory is pinned.
  std::vector<bool> is_pinned_;
};

void HostPlanState::execute(Direction direction, const Arguments& arguments) {
  require_idle();
  const Memory scratch(Memory(), scratch_for(programs(direction).front()));
  std::optional<ArrayChecks>& checks = checks_[static_cast<int>(direction)];
  if (!checks) {
    const WorkArea work_area{"scratch", programs(direction).front().scratch_bytes, true};
    checks.emplace(blueprint_.layouts, direction, programs(direction), std::vector{kNoGpu}, work_area,
                   drivers_memory_map());
  }
  checks->check({&arguments, 1}, {&scratch, 1});
  Execution(*this, direction, arguments).run();
}

}  // namespace wefft::detail
