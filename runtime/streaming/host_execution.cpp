// One call of a host plan.
#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/problem/pipeline_outline.hpp"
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
        shares_(arguments.ports.size()) {
    for (const Value& value : program_.values) {
      if (holds_shares(value)) shares_[value.port].resize(value.size);
    }
    for (int value = 0; value < count(program_.values); ++value) is_pinned_.push_back(find_if_pinned(value));
  }

  void run() {
    try {
      run_in_queues(
          program_, [&](const Step& step) { run_step(step); }, plan_.progress_);
    } catch (...) {
      // The caller may free its arrays next.
      for (const Worker& worker : plan_.workers_) worker.context.synchronize();
      throw;
    }
    add_shares();
  }

 private:
  // The program writes each slice's share of a sum, in place of the caller's total.
  bool holds_shares(const Value& value) const {
    return value.buffer == Buffer::port && reduces_points(schedule_.ports[value.port].port.role);
  }

  bool find_if_pinned(int number) {
    const Value& value = program_.values[number];
    const int gpu = plan_.workers_.front().context.gpu();
    if (value.buffer == Buffer::workspace || holds_shares(value) || value.size == 0 || gpu < 0) return false;
    const std::byte* first = address_of(number);
    return is_pinned(first, gpu) && is_pinned(first + value.size * value.element.bytes() - 1, gpu);
  }

  std::byte* address_of(int number) {
    const Value& value = program_.values[number];
    const Index per_gpu = schedule_.workspace_bytes;
    if (value.buffer == Buffer::workspace)
      return plan_.workers_[value.byte_offset / per_gpu].memory.get() + value.byte_offset % per_gpu;
    if (value.buffer == Buffer::scratch) return scratch_ + value.byte_offset;
    const void* array = value.buffer == Buffer::source   ? arguments_.source
                        : value.buffer == Buffer::target ? arguments_.target
                        : holds_shares(value)            ? shares_[value.port].data()
                                                         : arguments_.ports[value.port];
    return static_cast<std::byte*>(const_cast<void*>(array));
  }

  void run_step(const Step& step) {
    if (const auto* transfer = std::get_if<TransferStep>(&step.work)) return run_transfer(*transfer);
    const auto& slice = std::get<SliceStep>(step.work);
    Worker& worker = plan_.workers_[slice.gpu];
    const SlicedRound& round = schedule_.rounds[slice.round];
    Plan& plan = *worker.plans[static_cast<int>(program_.direction)][slice.round][round.plan_of(slice.box)];
    const Arguments arguments = arguments_for(slice, round, worker.kernels->stream());
    std::unique_lock alone(plan_.cpu_kernels_, std::defer_lock);
    if (!worker.context.on_gpu()) alone.lock();
    plan.execute(round.direction, {&arguments, 1});
    worker.kernels->finish();
  }

  std::vector<std::byte*> arrays_of(const Map& map) {
    std::vector<std::byte*> arrays;
    for (const Piece& piece : map) arrays.push_back(address_of(piece.value));
    arrays.erase(std::unique(arrays.begin(), arrays.end()), arrays.end());
    return arrays;
  }

  Arguments arguments_for(const SliceStep& slice, const SlicedRound& round, Stream stream) {
    const Blueprint& plan = round.plans[round.plan_of(slice.box)];
    const std::vector<std::byte*> loaded = arrays_of(slice.load);
    const std::vector<std::byte*> stored = arrays_of(slice.store);
    auto read = loaded.begin();
    auto written = stored.begin();
    Arguments own{*read++, nullptr, stream};
    if (plan.schedule(round.direction).target().most_bytes() > 0) own.target = *written++;
    for (const PortArray& array : plan.schedules.front().ports) {
      const Port& port = array.port;
      const auto dim = std::ranges::find(round.sliced_dims(), port, slice_start_port);
      own.ports.push_back(port.role != Role::parameter       ? *(is_written(port.role) ? written++ : read++)
                          : dim != round.sliced_dims().end() ? &slice.box.lower[*dim]
                                                             : arguments_.ports[port_number(schedule_, port.name)]);
    }
    return own;
  }

  void run_transfer(const TransferStep& transfer) {
    SliceMover& mover = *plan_.workers_[transfer.gpu].movers[transfer.is_upload ? 0 : 1];
    for (const Move& move : transfer.moves) {
      const Piece& source = move.sources.front();
      const Piece& inside = transfer.is_upload ? move.target : source;
      const int outside = (transfer.is_upload ? source : move.target).value;
      const StridedCopy copy =
          StridedCopy::between(address_of(move.target.value), move.target, address_of(source.value), source,
                               program_.values[outside].element.bytes(), inside);
      const bool is_direct = is_pinned_[outside] && (copy.loops.empty() || copy.run_bytes >= kShortestDirectRun);
      if (is_direct || program_.values[outside].buffer == Buffer::workspace) {
        mover.link().copy(copy);
      } else if (inside.span() != volume(inside.box)) {
        fail<InternalError>("a staged copy has gaps in its slice");
      } else if (transfer.is_upload) {
        mover.upload_staged(copy);
      } else {
        mover.download_staged(copy);
      }
    }
    mover.link().finish();
  }

  // The shares are added in the order of the slices, whenever those ran, so that a sum always has the same bits.
  void add_shares() {
    for (int port = 0; port < count(shares_); ++port) {
      if (shares_[port].empty()) continue;
      auto* totals = static_cast<double*>(const_cast<void*>(arguments_.ports[port]));
      const Index length = schedule_.ports[port].array.size(0);
      std::fill_n(totals, length, 0.0);
      for (Index share = 0; share < std::ssize(shares_[port]); ++share) totals[share % length] += shares_[port][share];
    }
  }

  HostPlanState& plan_;
  const StreamingSchedule& schedule_;
  const Program& program_;
  const Arguments& arguments_;
  std::byte* scratch_;
  /// For each port that is a sum, the slices' shares of it.
  std::vector<std::vector<double>> shares_;
  /// For each value, whether its memory is pinned.
  std::vector<bool> is_pinned_;
};

void HostPlanState::execute(Direction direction, const Arguments& arguments) {
  const Claim claim(is_running_);
  const Memory scratch(Memory(), scratch_for(programs(direction).front()));
  std::optional<ArrayChecks>& checks = checks_[static_cast<int>(direction)];
  if (!checks) {
    const WorkArea work_area{"scratch", programs(direction).front().scratch_bytes, true};
    checks.emplace(blueprint_.layouts, direction, programs(direction), std::vector{kNoGpu}, work_area,
                   drivers_memory_map());
  }
  checks->check({&arguments, 1}, {&scratch, 1});
  load_slices(direction);
  Execution(*this, direction, arguments).run();
}

}  // namespace wefft::detail
