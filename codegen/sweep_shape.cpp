#include "codegen/sweep_shape.hpp"

#include <algorithm>
#include <limits>

#include "planner/ir/line_layout.hpp"
#include "planner/ir/operator_sweeps.hpp"

namespace wefft {
namespace {

constexpr int kCopyThreads = 256;
constexpr int kResidentCopyBlocks = 4;
// What a copying thread loads before its first store.
constexpr Index kBytesInFlight = 64;
constexpr Index kMostVectorsPerThread = 8;
constexpr Index kMostOperatorRounds = 4;
// As in templates/sums.cuh.
constexpr int kAddersOfSums = 32;
constexpr Index kWidestSegmentVector = 4;
constexpr Index kSegmentPoints = 256;
constexpr Index kLargestTeam = 32;
constexpr Index kLeastExtentPerMargin = 8;
// With shorter rows most of a square tile would be idle.
constexpr Index kShortestTransposedRow = 8;

Walk walk_except(const Sweep& sweep, const std::vector<int>& skipped) {
  Walk walk;
  const auto is_missing = [&](int dim) {
    return sweep.extents[dim].most > 1 && std::find(skipped.begin(), skipped.end(), dim) == skipped.end() &&
           std::none_of(walk.begin(), walk.end(), [&](const Digit& digit) { return digit.dim == dim; });
  };
  for (int dim : leading_form(sweep).order) {
    if (is_missing(dim)) walk.push_back({dim});
  }
  // A rank can have many points along a dimension in which each of its peers has one.
  for (int dim = 0; dim < count(sweep.extents); ++dim) {
    if (is_missing(dim)) walk.insert(walk.begin(), {dim});
  }
  return walk;
}

void vectorize(SweepShape& shape, const Sweep& sweep, int width) {
  shape.vector_width = width;
  if (shape.walk.empty()) return;
  Digit& fastest = shape.walk.back();
  fastest.step = width;
  const MapForm& leading = leading_form(sweep);
  if (!leading.order.empty() && fastest.dim == leading.order.back()) fastest.multiple = leading.row_multiple;
}

bool has_ragged_gaps(const MapForm& form) { return form.has_gaps && has_ragged_pieces(form); }

// Ghost cells put rows out of line with the sectors of memory. If strided lines are numbered as the elements of the
// whole block are, each tile's stores fill their sectors all the same, and it is the loads that are out of line.
void walk_over_ghosts(SweepShape& shape, const Sweep& sweep, int line_dim) {
  const MapForm& store = sweep.store_form;
  if (store.ghosts.empty() || store.most_pieces() > 1) return;
  const auto faster = std::find(store.order.begin(), store.order.end(), line_dim);
  for (Digit& digit : shape.walk) {
    const Index layers = store.ghosts[digit.dim];
    const bool wastes_little = kLeastExtentPerMargin * layers <= sweep.extents[digit.dim].most;
    if (wastes_little && std::find(faster, store.order.end(), digit.dim) != store.order.end()) digit.margin = layers;
  }
}

// With narrow vectors, finding each one's row would take longer than moving it.
void cut_into_segments(SweepShape& shape, const Sweep& sweep, Index element_bytes) {
  const bool is_narrow = shape.vector_width * element_bytes <= kWidestSegmentVector;
  if (shape.walk.empty() || !(is_narrow || has_ragged_gaps(sweep.store_form))) return;
  const int dim = shape.walk.back().dim;
  const Index team_points = kSegmentRounds * kVectorBytes / element_bytes;
  const Index team = std::min(kLargestTeam, kSegmentPoints / team_points);
  const bool has_dense_rows = moves_vectors(sweep.load_form, dim, 1) && moves_vectors(sweep.store_form, dim, 1);
  if (!has_dense_rows || 2 * sweep.extents[dim].most < team * team_points) return;
  shape.kind = SweepKind::copy_segments;
  shape.vector_width = 1;
  shape.walk.back() = {dim, team * team_points};
  shape.items_per_block = shape.threads / team;
  shape.has_ragged_gaps = has_ragged_gaps(sweep.store_form);
}

void shape_copy(SweepShape& shape, const Sweep& sweep) {
  const MapForm& load = sweep.load_form;
  const MapForm& store = sweep.store_form;
  shape.threads = kCopyThreads;
  shape.resident_blocks = kResidentCopyBlocks;
  shape.walk = walk_except(sweep, {});
  if (!load.order.empty() && !store.order.empty() && load.order.back() != store.order.back() &&
      std::min(sweep.extents[load.order.back()].most, sweep.extents[store.order.back()].most) >=
          kShortestTransposedRow) {
    shape.kind = SweepKind::copy_transposed;
    const Index side = transposed_side(load.element.widened().bytes());
    for (Digit& digit : shape.walk) {
      if (digit.dim == load.order.back() || digit.dim == store.order.back()) digit.step = side;
    }
    if (load.element.is_short && moves_vectors(load, load.order.back(), 2) &&
        moves_vectors(store, store.order.back(), 2)) {
      shape.vector_width = 2;
    }
    shape.shared_bytes = side * (side + 1) * load.element.widened().bytes();
    return;
  }
  const Index element_bytes = std::max(load.element.widened().bytes(), store.element.widened().bytes());
  Index width = shape.walk.empty() ? 1 : kVectorBytes / element_bytes;
  while (width > 1 &&
         !(moves_vectors(load, shape.walk.back().dim, width) && moves_vectors(store, shape.walk.back().dim, width))) {
    width /= 2;
  }
  vectorize(shape, sweep, static_cast<int>(width));
  shape.items_per_block = shape.threads * std::min(kMostVectorsPerThread, kBytesInFlight / (width * element_bytes));
  cut_into_segments(shape, sweep, element_bytes);
}

void shape_transform(SweepShape& shape, const Sweep& sweep, std::vector<int> plane_dims) {
  const Lines lines = lines_of(sweep);
  shape.kind = SweepKind::transform;
  plane_dims.push_back(lines.transform.dim);
  shape.walk = walk_except(sweep, plane_dims);
  vectorize(shape, sweep, sweep.tile.vector_width);
  const bool is_beside_operators = sweep.load_form.is_held || sweep.store_form.is_held;
  if (!is_beside_operators && !lines.stores_contiguous && selection_of(sweep.body) == nullptr &&
      has_ragged_gaps(sweep.store_form)) {
    walk_over_ghosts(shape, sweep, lines.transform.dim);
    // Only then is each output stored by the thread that loaded its line, at its own index.
    shape.has_ragged_gaps =
        !shape.walk.empty() && !lines.turns() && !lines.transform.is_real && find_node<Epilogue>(sweep.body) == nullptr;
  }
  shape.threads = sweep.tile.threads();
  shape.resident_blocks = sweep.tile.resident_blocks;
  shape.items_per_block = sweep.tile.lines / sweep.tile.vector_width;
  shape.shared_bytes = shared_layout(lines, sweep.tile).bytes;
}

void shape_operators(SweepShape& shape, const Sweep& sweep, const Apply& apply) {
  const std::optional<int> dim = apply.whole_dim();
  shape.kind = !dim ? SweepKind::on_points : apply.takes_lines() ? SweepKind::on_lines : SweepKind::between_transforms;
  shape.walk = walk_except(sweep, {0, dim.value_or(0)});
  shape.rounds = static_cast<int>(
      std::clamp<Index>(kBytesInFlight / (apply.inputs() * apply.element.bytes()), 1, kMostOperatorRounds));
  shape.sums_batch = apply.has_port([](Role role) { return role == Role::batch_sum; });
  shape.threads = dim ? sweep.tile.threads() : kCopyThreads;
  shape.items_per_block = dim ? sweep.tile.lines : shape.threads * shape.rounds;
  shape.resident_blocks = sweep.tile.resident_blocks;
  if (dim) {
    shape.shared_bytes = apply.takes_lines() ? whole_lines(apply, sweep.tile.lines).offsets.back()
                                             : shared_layout(lines_of(sweep), sweep.tile).bytes;
  }
  if (const int sums = sums_of(apply); sums > 0) {
    shape.shared_bytes = std::max<Index>(shape.shared_bytes, (shape.threads + kAddersOfSums * sums) * sizeof(double));
  }
}

SweepShape shape_sweep(const Sweep& sweep, const std::vector<int>& plane_dims) {
  SweepShape shape;
  const auto* apply = find_node<Apply>(sweep.body);
  if (apply != nullptr) {
    shape_operators(shape, sweep, *apply);
  } else if (find_node<Transform>(sweep.body) != nullptr) {
    shape_transform(shape, sweep, plane_dims);
  } else if (const auto* symmetrize = find_node<Symmetrize>(sweep.body)) {
    shape.kind = SweepKind::symmetrize;
    shape.walk = walk_except(sweep, {symmetrize->dims.back()});
    shape.items_per_block = shape.threads = kCopyThreads;
  } else if (first_end_of(sweep.body) != nullptr) {
    shape.kind = find_node<Prologue>(sweep.body) != nullptr ? SweepKind::prologue : SweepKind::epilogue;
    shape.walk = walk_except(sweep, {});
    shape.threads = kCopyThreads;
    shape.resident_blocks = kResidentCopyBlocks;
    shape.items_per_block = shape.threads * kBytesInFlight / Element{sweep.load_form.element.precision}.bytes();
  } else {
    shape_copy(shape, sweep);
  }

  for (int dim = 0; dim < count(sweep.extents); ++dim) {
    if (!sweep.extents[dim].is_fixed()) shape.extent_dims.push_back(dim);
    const auto starts_inside = [&](const Cut& cut) { return cut.dim == dim && !cut.spans; };
    const bool finds_corner = dim > 0 && (sweep.load_form.missing || sweep.store_form.missing);
    if (apply != nullptr || finds_corner ||
        std::any_of(sweep.load_form.cuts.begin(), sweep.load_form.cuts.end(), starts_inside) ||
        std::any_of(sweep.store_form.cuts.begin(), sweep.store_form.cuts.end(), starts_inside)) {
      shape.lower_dims.push_back(dim);
    }
  }
  shape.load = map_arguments(sweep.load_form);
  shape.store = map_arguments(sweep.store_form);
  if (apply != nullptr && apply->before) shape.load.is_held = true;
  if (apply != nullptr && apply->after) shape.store.is_held = true;
  return shape;
}

bool needs_wide_indices(const Sweep& sweep) {
  // In floating point: a piece's strides times the whole box can pass even 64 bits' worth of real offsets.
  double reach = 0;
  std::vector forms{&sweep.load_form, &sweep.store_form};
  for (const PortMap& port : sweep.ports) forms.push_back(&port.form);
  for (const MapForm* form : forms) {
    const Extents& extents = form->most_extents;
    double offset = 0;
    for (int dim : form->order)
      offset += static_cast<double>(extents[dim] - 1) * static_cast<double>(form->strides[dim].most);
    reach = std::max(reach, offset);
    if (form->missing) reach = std::max(reach, static_cast<double>(std::ranges::max(form->missing->lower)));
    for (const Cut& cut : form->cuts) reach = std::max(reach, static_cast<double>(cut.length));
  }
  if (const auto* apply = find_node<Apply>(sweep.body)) {
    reach = std::max(reach, static_cast<double>(std::ranges::max(apply->shape)));
  }
  // An end doubles its indices.
  if (const LineEnd* end = first_end_of(sweep.body)) reach = std::max(reach, 2 * static_cast<double>(end->dft_length));
  return std::max(reach, static_cast<double>(product(most_extents(sweep)))) > std::numeric_limits<int>::max();
}

bool walks_over_peers(const Sweep& sweep, const Walk& walk) {
  const MapForm& form = sweep.reach == Reach::loads ? sweep.load_form : sweep.store_form;
  return sweep.reach != Reach::own && std::ranges::any_of(walk, [&](const Digit& digit) {
           return std::ranges::count(form.cuts, digit.dim, &Cut::dim) +
                      std::ranges::count(form.listed_dims, digit.dim) >
                  0;
         });
}

}  // namespace

MapArguments map_arguments(const MapForm& form) {
  MapArguments arguments{{}, form.most_pieces() > kMostInlinePieces, form.is_held};
  for (int dim : form.order) {
    if (!form.is_held && !form.strides[dim].is_fixed()) arguments.stride_dims.push_back(dim);
  }
  return arguments;
}

Index items_in(const Walk& walk, const Extents& extents) {
  Index items = 1;
  for (const Digit& digit : walk) items *= digit.count(extents[digit.dim]);
  return items;
}

std::vector<std::pair<const LineEnd*, bool>> ends_of(const Body& body) {
  std::vector<std::pair<const LineEnd*, bool>> ends;
  if (const auto* prologue = find_node<Prologue>(body)) ends.emplace_back(prologue, true);
  if (const auto* epilogue = find_node<Epilogue>(body)) ends.emplace_back(epilogue, false);
  return ends;
}

Extents most_extents(const Sweep& sweep) {
  Extents extents;
  for (const Bound& extent : sweep.extents) extents.push_back(extent.most);
  return extents;
}

Index blocks_for(const SweepShape& shape, const Extents& extents) {
  return ceil_div(items_in(shape.walk, extents), shape.items_per_block);
}

std::vector<Sweep> parts_of(const KernelStep& kernel) {
  std::vector<Sweep> parts = kernel.sweeps;
  const auto* apply = find_node<Apply>(kernel.sweeps[0].body);
  if (apply != nullptr && apply->before) parts.insert(parts.begin(), leg_of(kernel.sweeps[0], true));
  if (apply != nullptr && apply->after) parts.push_back(leg_of(kernel.sweeps[0], false));
  return parts;
}

int leading_part(const KernelStep& kernel) {
  const auto* apply = find_node<Apply>(kernel.sweeps[0].body);
  return apply != nullptr && apply->before ? 1 : 0;
}

KernelShape shape_of(const KernelStep& kernel) {
  KernelShape shape;
  std::vector<int> plane_dims;
  if (kernel.sweeps.size() > 1) {
    shape.planes = walk_except(kernel.sweeps[0], {find_node<Transform>(kernel.sweeps[0].body)->dim,
                                                  find_node<Transform>(kernel.sweeps[1].body)->dim});
    for (const Digit& digit : shape.planes) plane_dims.push_back(digit.dim);
  }
  const Sweep& first = kernel.sweeps[0];
  const bool holds_lines = find_node<Apply>(first.body) != nullptr && first_transform_of(first.body) != nullptr;
  for (const Sweep& sweep : parts_of(kernel)) {
    shape.sweeps.push_back(shape_sweep(sweep, plane_dims));
    if (holds_lines) shape.sweeps.back().line_points = shared_layout(lines_of(first), first.tile).line_points;
    shape.wide_indices = shape.wide_indices || needs_wide_indices(sweep);
  }
  shape.is_rotated = kernel.sweeps.size() == 1 && walks_over_peers(first, shape.sweeps[leading_part(kernel)].walk);
  return shape;
}

}  // namespace wefft
