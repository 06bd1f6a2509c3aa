#include "planner/passes/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/ir/line_layout.hpp"
#include "planner/passes/placement.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// With shorter runs of neighbouring addresses, strided lines cost more than the two sweeps that joining saves.
constexpr Index kShortestRunBytes = 64;

class Joiner {
 public:
  Joiner(Schedule& schedule, const Gpu& gpu, std::vector<std::string>& notes)
      : schedule_(schedule), gpu_(gpu), notes_(notes) {}

  // Returns the operation's new index.
  int join(int index) {
    const Apply apply = *find_node<Apply>(schedule_.operations[index].body);
    if (apply.whole_dim()) return index;
    const int before = neighbour(index, -1);
    const int after = neighbour(index, 1);
    Apply joined = apply;
    joined.before = leg_at(before, apply);
    joined.after = leg_at(after, apply);
    if (!joined.before && !joined.after) return index;
    // A twiddle lies between two axes, and takes the later one.
    if (joined.before && joined.after && joined.before->transform->dim != joined.after->transform->dim) {
      (joined.before->transform->dim < joined.after->transform->dim ? joined.before : joined.after).reset();
    }

    const int first = joined.before ? before : index;
    const int last = joined.after ? after : index;
    Schedule shorter = schedule_;
    shorter.operations.erase(shorter.operations.begin() + first + 1, shorter.operations.begin() + last + 1);
    shorter.arrays.erase(shorter.arrays.begin() + first + 1, shorter.arrays.begin() + last + 1);
    shorter.operations[first].body = {joined};
    if (const Index bytes = least_shared_bytes(shorter.sweep_form(first)); bytes > gpu_.shared_bytes_per_block) {
      note(apply,
           fmt::format("its fields along axis {} would take {} of shared memory, and a block has {}",
                       *joined.whole_dim() - 1, readable_bytes(bytes), readable_bytes(gpu_.shared_bytes_per_block)));
      return index;
    }
    schedule_ = std::move(shorter);
    return first;
  }

 private:
  int neighbour(int index, int step) const {
    do {
      index += step;
    } while (index >= 0 && index < count(schedule_.operations) && schedule_.operations[index].is_copy());
    return index;
  }

  std::optional<AxisBody> leg_at(int index, const Apply& apply) {
    if (index < 0 || index == count(schedule_.operations)) return {};
    const Operation& operation = schedule_.operations[index];
    const Body& body = operation.body;
    if (operation.is_exchange() || find_node<Apply>(body) != nullptr) return {};
    if (apply.is_sphere) {
      note(apply, "it works on a sphere's list, which is small beside the grid");
    } else if (operation.kind == OperationKind::library || find_node<Transform>(body) == nullptr) {
      note(apply, "cuFFT transforms the axis beside it");
    } else {
      return AxisBody::of(body);
    }
    return {};
  }

  static Index least_shared_bytes(const Sweep& sweep) {
    const Lines lines = lines_of(sweep);
    const Index side_by_side = lines.contiguous ? 1 : std::min(lines.count, kShortestRunBytes / lines.point_bytes());
    return shared_layout(lines, {.radices = {1}, .lines = static_cast<int>(side_by_side), .padded = false}).bytes;
  }

  void note(const Apply& apply, const std::string& reason) {
    const std::string text =
        fmt::format("the operator '{}' is not in a transform's kernel: {}", apply.operators.front()->name, reason);
    if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
  }

  Schedule& schedule_;
  const Gpu& gpu_;
  std::vector<std::string>& notes_;
};

// Only kernels touch it, so it may have any strides.
bool may_have_room(const Schedule& schedule, int index) {
  const DistributedArray& array = schedule.arrays[index];
  return index > 0 && index < count(schedule.operations) && !array.is_packed() && array.capacities.empty() &&
         schedule.operations[index - 1].is_full_sweep() && schedule.operations[index].is_full_sweep();
}

bool could_work_in_place(const Schedule& schedule, int operation) {
  const DistributedArray& from = schedule.arrays[operation];
  const DistributedArray& to = schedule.arrays[operation + 1];
  return may_have_room(schedule, operation) && may_have_room(schedule, operation + 1) && from.element == to.element &&
         from.distribution == to.distribution && from.order == to.order &&
         schedule.is_slice(operation) == schedule.is_slice(operation + 1) &&
         loads_before_storing(schedule.operations[operation]);
}

}  // namespace

void join_operators(Schedule& schedule, const Gpu& gpu, std::vector<std::string>& notes) {
  Joiner joiner(schedule, gpu, notes);
  for (int index = 0; index < count(schedule.operations); ++index) {
    if (find_node<Apply>(schedule.operations[index].body) != nullptr) index = joiner.join(index);
  }
}

void grow_in_place(Schedule& schedule) {
  for (int first = 0, last = 0; first < count(schedule.operations); first = ++last) {
    Extents room = schedule.arrays[first].shape;
    for (; last < count(schedule.operations) && could_work_in_place(schedule, last); ++last) {
      std::ranges::transform(room, schedule.arrays[last + 1].shape, room.begin(), std::ranges::max);
    }
    if (last == first) continue;
    Schedule roomy = schedule;
    for (int index = first; index <= last; ++index) roomy.arrays[index].make_room(room);
    if (can_place(roomy) && least_workspace(roomy) < least_workspace(schedule)) schedule = std::move(roomy);
  }
}

}  // namespace wefft
