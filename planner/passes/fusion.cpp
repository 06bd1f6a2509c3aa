#include "planner/passes/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/ir/line_layout.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// With shorter runs of neighbouring addresses, strided lines cost more than the two sweeps that joining saves.
constexpr Index kShortestRunBytes = 64;

class Joiner {
 public:
  Joiner(Schedule& schedule, const Gpu& gpu, std::vector<std::string>& notes)
      : schedule_(schedule), gpu_(gpu), notes_(notes) {}

  // Returns the node's new index.
  int join(int index) {
    const Apply apply = *schedule_.nodes[index].in_body<Apply>();
    if (apply.whole_dim()) return index;
    int first = index;
    int last = index;
    while (schedule_.feeds_next(first - 1) && schedule_.nodes[--first].is_copy()) continue;
    while (schedule_.feeds_next(last) && schedule_.nodes[++last].is_copy()) continue;
    Apply joined = apply;
    joined.before = leg_at(first, apply);
    joined.after = leg_at(last, apply);
    if (!joined.before && !joined.after) return index;
    // Only a twiddle lies between two axes.
    if (joined.before && joined.after && joined.before->transform->dim != joined.after->transform->dim) {
      const int wanted = std::get<Twiddle>(apply.builtin.value()).dim;
      (joined.before->transform->dim == wanted ? joined.after : joined.before).reset();
    }

    if (!joined.before) first = index;
    Schedule shorter = schedule_;
    shorter.fuse(first, joined.after ? last : index, index);
    shorter.nodes[first].as<KernelNode>()->body = {joined};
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
  std::optional<AxisBody> leg_at(int index, const Apply& apply) {
    const Node& node = schedule_.nodes[index];
    if (node.is_exchange() || node.is_copy() || node.in_body<Apply>() != nullptr) return {};
    if (apply.frame.is_sphere) {
      note(apply, "it works on a sphere's list, which is small beside the grid");
    } else if (node.in_body<Transform>() == nullptr) {
      note(apply, "cuFFT transforms the axis beside it");
    } else {
      return AxisBody::of(node.as<KernelNode>()->body);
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
        fmt::format("the operator '{}' is not in a transform's kernel: {}",
                    apply.operators.empty() ? apply.name() : apply.operators.front()->name, reason);
    if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
  }

  Schedule& schedule_;
  const Gpu& gpu_;
  std::vector<std::string>& notes_;
};

}  // namespace

void join_operators(Schedule& schedule, const Gpu& gpu, const Choices& choices, std::vector<std::string>& notes) {
  Joiner joiner(schedule, gpu, notes);
  for (int index = 0; index < count(schedule.nodes) && choices.fusion.value_or(true); ++index) {
    if (schedule.nodes[index].in_body<Apply>() != nullptr) index = joiner.join(index);
  }
}

}  // namespace wefft
