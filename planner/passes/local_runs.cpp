#include "planner/passes/local_runs.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/ir/radices.hpp"
#include "planner/passes/size_class.hpp"
#include "planner/passes/tiling.hpp"

namespace wefft {
namespace {

// The compact side of a selection has no lines, so the other side's order counts.
const Order& leading_order(const Sweep& sweep) {
  return (selection_of(sweep.body) != nullptr ? leading_form(sweep) : sweep.store_form).order;
}

// Of a sphere's axes, only the two that make up its planes can share a kernel: one tells the other's lines apart.
bool span_planes_of_sphere(const LocalAxis& one, const LocalAxis& other) {
  return !one.body.selection()->key_dim && other.body.selection()->key_dim == one.body.transform->dim;
}

// A sphere's arrays have room for the whole grid. The model takes the usual sphere, which is half as wide.
void fit_to_sphere(LocalRun& run) {
  constexpr double kKeptPlanes = 0.5;
  constexpr double kKeptColumns = 0.2;
  for (int index = 0; index + 1 < count(run.axes); ++index) {
    LocalAxis& first = run.axes[index];
    LocalAxis& second = run.axes[index + 1];
    const bool expands = first.body.expands();
    LocalAxis& planes = expands ? second : first;
    LocalAxis& rows = expands ? first : second;
    first.may_join_next = first.may_join_next && span_planes_of_sphere(planes, rows);
    if (!first.may_join_next) continue;
    rows.order = planes.order;
    rows.may_be_leg = !rows.is_pinned;
    first.stored_bytes = second.loaded_bytes *= kKeptPlanes;
    (expands ? rows.loaded_bytes : rows.stored_bytes) *= kKeptColumns;
  }
}

// The array that a factor leaves for the next one, or for an epilogue in a kernel of its own.
DistributedArray after_factor(const Schedule& schedule, int node, const Transform& transform) {
  const bool expands = walks_stored_box(schedule.nodes[node].as<KernelNode>()->body);
  const DistributedArray& lines = expands ? schedule.output(node) : schedule.input(node);
  const bool ends_convolution = transform.has_chirp() && !transform.is_transposed();
  const Transform& last = ends_convolution ? transform_at(schedule, node) : transform;
  DistributedArray array = lines.dense(schedule.kernel_distribution(node), lines.order);
  array.element = {lines.element.precision, !last.is_real || last.direction == Direction::forward};
  array.shape[last.dim] = last.butterflies() * last.stored_length();
  return array;
}

}  // namespace

bool has_lone_transform(const Schedule& schedule, int node) {
  const Node& own = schedule.nodes[node];
  return own.in_body<Transform>() != nullptr && !has_factors(own.as<KernelNode>()->body);
}

const Transform& transform_at(const Schedule& schedule, int node) { return *schedule.nodes[node].in_body<Transform>(); }

int run_length(const Schedule& schedule, int first) {
  const auto continues = [&](int node) {
    return schedule.feeds_next(node) && has_lone_transform(schedule, node + 1) && !schedule.stores_to_peers(node) &&
           !schedule.nodes[node + 1].pulls() &&
           direction_key(transform_at(schedule, node)) == direction_key(transform_at(schedule, node + 1));
  };
  int last = first;
  while (continues(last)) ++last;
  return last - first + 1;
}

LocalRun run_at(const Schedule& schedule, int first, const Gpu& gpu, const Choices& choices, bool is_open) {
  LocalRun run{{}, schedule.input(first).element.precision};
  // A kernel along several axes would leave fewer to slice along.
  const bool may_join = choices.slices.value_or(1) == 1;
  const int end = first + run_length(schedule, first);
  for (int node = first; node < end; ++node) {
    const Sweep sweep = typical_sweep(schedule, node, gpu);
    LocalAxis& axis = run.axes.emplace_back(LocalAxis{AxisBody::of(sweep.body), {}, leading_order(sweep)});
    for (const Bound& extent : sweep.extents) axis.extents.push_back(extent.most);
    const auto bytes_of = [](const MapForm& form) {
      return static_cast<double>(product(form.most_extents) * form.element.bytes());
    };
    axis.loaded_bytes = bytes_of(sweep.load_form);
    axis.stored_bytes = bytes_of(sweep.store_form);
    if (axis.order.empty()) axis.order = {axis.body.transform->dim};
    if (is_open) {
      axis.plane_passes = node + 1 < end ? plane_passes(schedule, node, gpu, choices) : std::nullopt;
      const bool is_plane =
          choices.plane_lead > 0 && (axis.plane_passes || (node > first && run.axes[node - first - 1].plane_passes));
      axis.is_pinned = (is_plane || choices.tiles.contains(tile_key(*axis.body.transform))) &&
                       fits_block(*axis.body.transform, run.precision, gpu);
    }
    axis.waits_for_link = choices.chunks > 1 && schedule.is_sliced(node) && schedule.stores_to_peers(node);
    axis.may_be_leg = !axis.is_pinned && sweep.load_form.fastest(-1) == sweep.store_form.fastest(-1) &&
                      contains(axis.order, axis.body.transform->dim);
    axis.may_join_next = may_join && node + 1 < end && schedule.output(node).element.is_complex &&
                         schedule.nodes[node].split.cuts_like(schedule.nodes[node + 1].split) &&
                         (schedule.nodes[node].split.alive > 0 || !schedule.is_sliced(node));
  }
  if (run.is_of_sphere()) fit_to_sphere(run);
  return run;
}

Schedule with_kernels(const Schedule& whole, int first, const LocalRun& run, const std::vector<FactorKernel>& kernels) {
  Schedule schedule = whole;
  std::vector<Node> nodes;
  int current = whole.nodes[first].inputs.front();
  const auto append = [&](Body body, int like, int output) {
    const bool pulls = nodes.empty() && whole.nodes[first].pulls();
    Split split = whole.nodes[like].split;
    // Between the factors of a run's last axis, the array is still in slices.
    if (whole.reads_slices(like) && output != whole.nodes[like].outputs.front())
      split.alive = whole.nodes[like - 1].split.alive;
    nodes.push_back({KernelNode{.body = std::move(body), .pulls = pulls}, {current}, {output}, split});
    current = output;
  };
  for (int index = 0; index < count(kernels); ++index) {
    const FactorKernel& kernel = kernels[index];
    const int node = first + kernel.last;
    const AxisBody& leg = kernel.legs.axes.back();
    const std::optional<Epilogue>& epilogue = run.axes[kernel.last].body.epilogue;
    const bool ends_axis = index + 1 == count(kernels) || kernels[index + 1].first > kernel.last;
    const bool leaves_epilogue = ends_axis && epilogue && !leg.epilogue;
    int output = whole.nodes[node].outputs.front();
    if (!ends_axis || leaves_epilogue) output = schedule.add({after_factor(whole, node, leg.transform.value())});
    append(kernel.legs.axes.size() == 1 ? leg.nodes() : Body{kernel.legs}, node, output);
    if (leaves_epilogue) append({*epilogue}, node, whole.nodes[node].outputs.front());
  }
  const auto start = schedule.nodes.begin() + first;
  schedule.nodes.insert(schedule.nodes.erase(start, start + count(run.axes)), nodes.begin(), nodes.end());
  return schedule;
}

Factoring completed(const LocalRun& run, const Factoring& listed) {
  const auto is_of_run = [&](const AxisFactor& factor) {
    return std::ranges::any_of(run.axes,
                               [&](const LocalAxis& axis) { return axis.body.transform->dim == factor.axis + 1; });
  };
  Factoring all;
  for (const LocalAxis& axis : run.axes) {
    const AxisFactor whole{axis.body.transform->dim - 1, axis.body.transform->length};
    bool is_listed = false;
    for (const std::vector<AxisFactor>& kernel : listed) {
      if (!contains(kernel, whole.axis, &AxisFactor::axis)) continue;
      is_listed = true;
      if (!std::ranges::all_of(kernel, is_of_run))
        fail<BadRequest>("the choices' factors give one kernel axis {} and another that the plan transforms elsewhere",
                         whole.axis);
      if (kernel.front().axis == whole.axis) all.push_back(kernel);
    }
    if (!is_listed) all.push_back({whole});
  }
  return all;
}

}  // namespace wefft
