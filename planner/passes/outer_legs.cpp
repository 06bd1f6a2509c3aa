#include "planner/passes/outer_legs.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/ir/brick_model.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/local_runs.hpp"
#include "planner/passes/size_class.hpp"
#include "planner/passes/tiling.hpp"
#include "planner/problem/port_roles.hpp"

namespace wefft {
namespace {

// Whether the operators work on one complex field in registers, and on nothing but their points.
bool can_have_outer_legs(const Schedule& schedule, int node) {
  if (!schedule.nodes[node].has_operators()) return false;
  const Apply& apply = *schedule.nodes[node].in_body<Apply>();
  return apply.before && apply.after && !apply.outer && !apply.builtin && !apply.frame.fold &&
         !apply.has_port([](Role role) { return is_written(role) && role != Role::state; }) &&
         schedule.input(node).order == schedule.output(node).order &&
         lines_of(schedule.sweep_form(node)).held->in_registers;
}

// The schedule in which the operators of a node have a kernel of their own again, between the two transforms.
Schedule taken_apart(const Schedule& schedule, int node) {
  Schedule apart = schedule;
  const Node& joined = schedule.nodes[node];
  Apply apply = *joined.in_body<Apply>();
  DistributedArray fields = schedule.input(node).dense(schedule.kernel_distribution(node), schedule.input(node).order);
  fields.shape[*apply.whole_dim()] = apply.shape[*apply.whole_dim()];
  const int given = apart.add({fields});
  const int taken = apart.add({fields});
  const Node before{KernelNode{std::exchange(apply.before, {}).value().nodes()}, {joined.inputs.front()}, {given}};
  const Node after{KernelNode{std::exchange(apply.after, {}).value().nodes()}, {taken}, {joined.outputs.front()}};
  Node& own = apart.nodes[node];
  own.as<KernelNode>()->body = {apply};
  own.inputs.front() = given;
  own.outputs.front() = taken;
  apart.nodes.insert(apart.nodes.begin() + node + 1, after);
  apart.nodes.insert(apart.nodes.begin() + node, before);
  return apart;
}

Factoring mirrored(Factoring factoring) {
  std::ranges::reverse(factoring);
  for (std::vector<AxisFactor>& kernel : factoring) std::ranges::reverse(kernel);
  return factoring;
}

// The transforms on both sides of a node's operators, as far as they stay on the rank.
class RoundTrip {
 public:
  RoundTrip(const Schedule& schedule, int node, const Gpu& gpu, const Choices& choices)
      : schedule_(schedule),
        apart_(taken_apart(schedule, node)),
        gpu_(gpu),
        choices_(choices),
        first_(node),
        middle_(node + 1) {
    while (first_ > 0 && has_lone_transform(apart_, first_ - 1) && run_length(apart_, first_ - 1) > middle_ - first_)
      --first_;
  }

  int first() const { return first_; }

  std::optional<Schedule> joined() const {
    if (!is_symmetric()) return {};
    const auto given = choices_.factors.find(direction_key(transform_at(apart_, first_)));
    if (given == choices_.factors.end()) return lists_way_back() ? std::nullopt : modelled();
    const LocalRun there = run_there(false);
    const Factoring factoring = completed(there, given->second);
    if (!ends_in_outer_leg(factoring)) return {};
    if (lists_way_back())
      fail<BadRequest>("the choices' factors for '{}' are those for '{}' in reverse; leave them out", back_key(),
                       given->first);
    Schedule schedule = with_factors(there, run_back(false), factoring);
    if (!can_place(schedule)) fail<BadRequest>("the choices' factors for '{}' need too many buffers", given->first);
    return schedule;
  }

 private:
  // Whether the way back undoes the way there, node by node, and no line has more at its ends than zeros to pad it.
  bool is_symmetric() const {
    const int axes = middle_ - first_;
    if (axes < 2 || run_length(apart_, middle_ + 1) != axes) return false;
    const auto only_pads = [](const auto& end) {
      return !end || (end->formula == Kind::none && !end->selection && !end->nyquist);
    };
    for (int step = 1; step <= axes; ++step) {
      const AxisBody there = AxisBody::of(apart_.nodes[middle_ - step].as<KernelNode>()->body);
      const AxisBody back = AxisBody::of(apart_.nodes[middle_ + step].as<KernelNode>()->body);
      if (there.epilogue || back.prologue || !only_pads(there.prologue) || !only_pads(back.epilogue) ||
          there.transform->dim != back.transform->dim)
        return false;
    }
    for (int node = first_; node <= middle_ + axes; ++node) {
      if (apart_.redistributes(node) || apart_.nodes[node].split.all_parts() > 1) return false;
    }
    return true;
  }

  std::string back_key() const { return direction_key(transform_at(apart_, middle_ + 1)); }

  bool lists_way_back() const {
    const auto given = choices_.factors.find(back_key());
    const auto is_of_run = [&](const std::vector<AxisFactor>& kernel) {
      for (int node = first_; node < middle_; ++node) {
        if (transform_at(apart_, node).dim == kernel.front().axis + 1) return true;
      }
      return false;
    };
    return given != choices_.factors.end() && std::ranges::any_of(given->second, is_of_run);
  }

  LocalRun run_there(bool is_open) const { return run_at(apart_, first_, gpu_, choices_, is_open); }
  LocalRun run_back(bool is_open) const {
    LocalRun run = run_at(apart_, middle_ + 1, gpu_, choices_, is_open);
    run.is_transposed = true;
    return run;
  }

  bool ends_in_outer_leg(const Factoring& factoring) const {
    const Transform& inner = transform_at(apart_, middle_ - 1);
    const Transform& outer = transform_at(apart_, middle_ - 2);
    return factoring.back().size() == 2 && factoring.back().back() == AxisFactor{inner.dim - 1, inner.length} &&
           !outer.is_real;
  }

  Schedule with_factors(const LocalRun& there, const LocalRun& back, const Factoring& factoring) const {
    Schedule schedule = with_kernels(apart_, middle_ + 1, back, kernels_of(back, mirrored(factoring), gpu_));
    schedule = with_kernels(schedule, first_, there, kernels_of(there, factoring, gpu_));
    const int middle = first_ + count(factoring);
    const std::vector<AxisBody>& before = schedule.nodes[middle - 1].in_body<Legs>()->axes;
    const std::vector<AxisBody>& after = schedule.nodes[middle + 1].in_body<Legs>()->axes;
    auto& apply = std::get<Apply>(schedule.nodes[middle].as<KernelNode>()->body.front());
    apply.outer = {before.front(), after.back()};
    apply.before = before.back();
    apply.after = after.front();
    schedule.fuse(middle - 1, middle + 1, middle);
    return schedule;
  }

  // The cost of the kernels as they are, if the axes that have no operators get their best factors.
  double cost_without(const Apply& apply, double bytes) const {
    // Such a kernel takes this much longer than its traffic would, on an H100.
    constexpr double kOverTraffic = 1.13;
    const auto cost_of = [&](int first) {
      return ranked_factorings(run_at(schedule_, first, gpu_, choices_, true), gpu_, false).begin()->first;
    };
    return cost_of(first_) + cost_of(middle_) + kOverTraffic * (1 + passes_of_ports(apply)) * bytes;
  }

  std::optional<Schedule> modelled() const {
    const Apply& apply = *apart_.nodes[middle_].in_body<Apply>();
    // Bricks take one member after another, so each would fetch the fields that the batch shares from memory again.
    const bool shares_fields = apply.has_port([](Role role) { return role == Role::field; });
    if (!is_large(schedule_, gpu_) || (shares_fields && apart_.input(middle_).shape.front() > 1)) return {};
    const LocalRun there = run_there(true);
    const LocalRun back = run_back(true);
    const std::multimap<double, Factoring> ways_back = ranked_factorings(back, gpu_, false);
    const double bytes = (there.axes.back().loaded_bytes + there.axes.back().stored_bytes) / 2;
    double least = cost_without(apply, bytes);
    std::optional<Schedule> best;
    for (const auto& [cost_there, factoring] : ranked_factorings(there, gpu_, false)) {
      const auto way_back =
          std::ranges::find(ways_back, mirrored(factoring), [](const auto& way) { return way.second; });
      if (!ends_in_outer_leg(factoring) || way_back == ways_back.end()) continue;
      Brick brick = brick_of(there, kernels_of(there, factoring, gpu_).back());
      const double one_way = brick_passes(brick, best_tile(brick, gpu_).value(), gpu_);
      brick.passes_of_ports = passes_of_ports(apply);
      const std::optional<Tile> tile = best_tile(brick, gpu_);
      if (!tile) continue;
      const double cost = cost_there + way_back->first + (brick_passes(brick, *tile, gpu_) - 2 * one_way) * bytes;
      if (cost >= least) continue;
      Schedule schedule = with_factors(there, back, factoring);
      if (!can_place(schedule) || least_memory(schedule) > least_memory(schedule_)) continue;
      least = cost;
      best = std::move(schedule);
    }
    return best;
  }

  const Schedule& schedule_;
  Schedule apart_;
  const Gpu& gpu_;
  const Choices& choices_;
  /// These are nodes of `apart_`: the first transform, and the operators.
  int first_;
  int middle_;
};

}  // namespace

std::vector<int> join_outer_legs(Schedule& schedule, const Gpu& gpu, const Choices& choices) {
  std::vector<int> settled;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    if (!can_have_outer_legs(schedule, node)) continue;
    const RoundTrip trip(schedule, node, gpu, choices);
    if (contains(settled, trip.first())) continue;
    std::optional<Schedule> joined = trip.joined();
    if (!joined) continue;
    schedule = std::move(*joined);
    for (node = trip.first(); !schedule.nodes[node].has_operators(); ++node) settled.push_back(node);
    for (int left = node - trip.first(); left > 0; --left) settled.push_back(++node);
  }
  return settled;
}

int mirrored_kernels(const Schedule& schedule, int node) {
  const auto* apply = schedule.nodes[node].in_body<Apply>();
  if (apply == nullptr || !apply->outer) return 0;
  const auto is_way_back = [&](const Node& later) {
    const Transform* transform = later.generated_transform();
    return transform != nullptr && !later.has_operators() && transform->stage == apply->after->transform->stage;
  };
  const auto behind = schedule.nodes.begin() + node + 1;
  return static_cast<int>(std::find_if_not(behind, schedule.nodes.end(), is_way_back) - behind);
}

}  // namespace wefft
