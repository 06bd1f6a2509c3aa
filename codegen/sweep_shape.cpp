#include "codegen/sweep_shape.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "planner/base/match.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/ir/occupancy.hpp"
#include "planner/ir/operator_sweeps.hpp"

namespace wefft {
namespace {

constexpr int kCopyThreads = 256;
// The bytes that a copying thread loads before its first store.
constexpr Index kBytesInFlight = 64;
constexpr Index kMostVectorsPerThread = 8;
constexpr Index kMostOperatorRounds = 4;
// This many threads of a block add up subtotals in templates/reductions.cuh.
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

void shape_reversal(SweepShape& shape, const Sweep& sweep, const DigitReversal& digits) {
  const Index side = swapped_side(digits);
  const Element& element = sweep.load_form.element;
  shape.walk = walk_except(sweep, {digits.dim});
  shape.walk.push_back({digits.dim, side * side * (element.is_complex ? 1 : 2)});
  shape.threads = kCopyThreads;
  shape.resident_blocks = kResidentCopyBlocks;
  shape.shared_bytes = 2 * side * (side + 1) * Element{element.precision, true}.bytes();
}

void shape_transform(SweepShape& shape, const Sweep& sweep, std::vector<int> plane_dims) {
  const Lines lines = lines_of(sweep);
  if (!lines.transform.factor) plane_dims.push_back(lines.transform.dim);
  shape.walk = walk_except(sweep, plane_dims);
  vectorize(shape, sweep, sweep.tile.vector_width);
  const bool has_held_side = sweep.load_form.is_held || sweep.store_form.is_held;
  if (!has_held_side && !lines.transform.factor && !lines.stores_contiguous && selection_of(sweep.body) == nullptr &&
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

// Each warp has all bins. A block takes so many points that its bins are few beside them, and so are the blocks.
void shape_bins(SweepShape& shape, const Sweep& sweep, Index numbers) {
  constexpr Index kMostBinBytes = Index{32} << 10;
  constexpr Index kLeastPointsPerNumber = 16;
  constexpr Index kMostBlocks = 4096;
  const Index warp_bytes = numbers * Index{sizeof(double)};
  const Index warps = std::clamp<Index>(kMostBinBytes / warp_bytes, 1, kCopyThreads / kWarp);
  shape.threads = static_cast<int>(warps * kWarp);
  shape.shared_bytes = warps * warp_bytes;
  const Index items = items_in(shape.walk, most_extents(sweep));
  const Index wanted = std::min(items, std::max(kLeastPointsPerNumber * numbers, ceil_div(items, kMostBlocks)));
  shape.turns = ceil_div(wanted, Index{shape.threads} * shape.rounds);
  shape.items_per_block = shape.turns * shape.threads * shape.rounds;
}

void shape_operators(SweepShape& shape, const Sweep& sweep, const Apply& apply) {
  const std::optional<int> dim = apply.whole_dim();
  shape.walk = walk_except(sweep, {0, dim.value_or(0)});
  shape.rounds = static_cast<int>(
      std::clamp<Index>(kBytesInFlight / (apply.fields_in_box() * apply.element.bytes()), 1, kMostOperatorRounds));
  shape.sums_batch = apply.has_port([](Role role) { return role == Role::batch_sum; }) ||
                     (apply.builtin && std::holds_alternative<TotalOverRanks>(*apply.builtin));
  shape.threads = dim ? sweep.tile.threads() : kCopyThreads;
  shape.items_per_block = dim ? sweep.tile.lines : shape.threads * shape.rounds;
  shape.resident_blocks = sweep.tile.resident_blocks;
  if (dim) {
    shape.shared_bytes = apply.takes_lines() ? whole_lines(apply, sweep.tile.lines).offsets.back()
                                             : shared_layout(lines_of(sweep), sweep.tile).bytes;
  }
  const Reductions reductions(apply);
  if (reductions.bin_numbers > 0) shape_bins(shape, sweep, reductions.bin_numbers);
  if (reductions.numbers > 0)
    shape.shared_bytes =
        std::max<Index>(shape.shared_bytes, (shape.threads + kAddersOfSums * reductions.numbers) * sizeof(double));
  shape.holds_source |= apply.before.has_value();
  shape.holds_target |= apply.after.has_value();
}

SweepKind kind_for(const BodyNode& node) {
  return match(
      node, [](const Scale&) { return SweepKind::copy_rows; }, [](const Epilogue&) { return SweepKind::epilogue; },
      [](const Prologue&) { return SweepKind::prologue; }, [](const Symmetrize&) { return SweepKind::symmetrize; },
      [](const DigitReversal&) { return SweepKind::reverse_digits; },
      [](const Untangle&) { return SweepKind::untangle; },
      [](const OneOf<Transform, Legs> auto&) { return SweepKind::transform; },
      [](const Apply& apply) {
        if (!apply.whole_dim()) return SweepKind::on_points;
        return apply.takes_lines() ? SweepKind::on_lines : SweepKind::between_transforms;
      });
}

SweepShape shape_sweep(const Sweep& sweep, const std::vector<int>& plane_dims) {
  SweepShape shape;
  shape.holds_source = sweep.load_form.is_held;
  shape.holds_target = sweep.store_form.is_held;
  for (const BodyNode& node : sweep.body) shape.kind = std::max(shape.kind, kind_for(node));
  switch (shape.kind) {
    case SweepKind::copy_rows:
    case SweepKind::copy_segments:
    case SweepKind::copy_transposed: shape_copy(shape, sweep); break;
    case SweepKind::epilogue:
    case SweepKind::prologue:
      shape.walk = walk_except(sweep, {});
      shape.threads = kCopyThreads;
      shape.resident_blocks = kResidentCopyBlocks;
      shape.items_per_block = shape.threads * kBytesInFlight / Element{sweep.load_form.element.precision}.bytes();
      break;
    case SweepKind::symmetrize:
      shape.walk = walk_except(sweep, {find_node<Symmetrize>(sweep.body)->dims.back()});
      shape.items_per_block = shape.threads = kCopyThreads;
      break;
    case SweepKind::reverse_digits: shape_reversal(shape, sweep, *find_node<DigitReversal>(sweep.body)); break;
    case SweepKind::untangle:
      shape.walk = walk_except(sweep, {find_node<Untangle>(sweep.body)->dim});
      shape.walk.push_back({find_node<Untangle>(sweep.body)->dim, 2});
      shape.items_per_block = shape.threads = kCopyThreads;
      shape.resident_blocks = kResidentCopyBlocks;
      break;
    case SweepKind::transform: shape_transform(shape, sweep, plane_dims); break;
    case SweepKind::on_points:
    case SweepKind::on_lines:
    case SweepKind::between_transforms: shape_operators(shape, sweep, *find_node<Apply>(sweep.body));
  }
  return shape;
}

bool needs_wide_indices(const Sweep& sweep) {
  // The reach is computed in floating point, since a piece's strides times the whole box can overflow 64 bits.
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
  for (const Transform& transform : transforms_of(sweep.body)) {
    // A real axis's half spectra may have twice its points between them.
    if (transform.factor) reach = std::max(reach, 2 * static_cast<double>(transform.factor->whole));
  }
  if (const auto* digits = find_node<DigitReversal>(sweep.body))
    reach = std::max(reach, 2 * static_cast<double>(sweep.extents[digits->dim].most));
  // A prologue or an epilogue doubles its indices.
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

// All legs walk the kernel's bricks alike.
KernelShape shape_legs(const Sweep& sweep) {
  constexpr std::array kNames{"First", "Second", "Third", "Fourth"};
  const bool has_operators = find_node<Apply>(sweep.body) != nullptr;
  KernelShape shape;
  shape.brick = brick_layout(brick_of(sweep), sweep.tile);
  const std::vector<LegLayout>& legs = shape.brick.legs;
  for (int leg = 0; leg < count(legs); ++leg) {
    KernelPart& part = shape.parts.emplace_back(KernelPart{leg_sweep(sweep, leg, legs[leg]), kNames.at(leg)});
    // Around operators, the points stay in registers between the two ways.
    const int in_one_way = has_operators ? count(legs) / 2 : count(legs);
    if (leg % in_one_way > 0) part.load_reuse = "held";
    if ((leg + 1) % in_one_way > 0) part.store_reuse = legs[leg + 1].receives_from_cluster ? "in_cluster" : "held";
    part.shape = shape_sweep(part.sweep, {});
    part.shape.walk = walk_except(sweep, {});
    part.shape.threads = sweep.tile.threads();
    part.shape.items_per_block = sweep.tile.lines;
    part.shape.shared_bytes = shape.brick.shared_bytes;
  }
  if (has_operators) {
    SweepShape points = shape.parts.front().shape;
    points.kind = SweepKind::on_points;
    points.holds_source = points.holds_target = true;
    shape.parts.push_back({.sweep = sweep, .shape = points});
  }
  shape.wide_indices = needs_wide_indices(sweep);
  shape.is_rotated = walks_over_peers(sweep, shape.parts.front().shape.walk);
  return shape;
}

}  // namespace

Index items_in(const Walk& walk, const Extents& extents) {
  Index items = 1;
  for (const Digit& digit : walk) items *= digit.count(extents[digit.dim]);
  return items;
}

Index swapped_side(const DigitReversal& digits) {
  constexpr Index kLongestSide = 32;
  const Extents sides = divisors_of(digits.outer);
  return *std::prev(std::ranges::upper_bound(sides, kLongestSide));
}

Extents most_extents(const Sweep& sweep) {
  Extents extents;
  for (const Bound& extent : sweep.extents) extents.push_back(extent.most);
  return extents;
}

Index blocks_for(const SweepShape& shape, const Extents& extents) {
  return ceil_div(items_in(shape.walk, extents), shape.items_per_block);
}

KernelShape shape_of(const KernelStep& kernel) {
  const Sweep& first = kernel.sweeps.front();
  const Sweep& last = kernel.sweeps.back();
  if (has_legs(first.body)) return shape_legs(first);
  const auto* apply = find_node<Apply>(first.body);
  KernelShape shape;
  if (kernel.sweeps.size() > 1) {
    shape.parts = {{first, "First", "none", "through"}, {last, "Second", "through", "none"}};
    shape.planes = walk_except(first, {find_node<Transform>(first.body)->dim, find_node<Transform>(last.body)->dim});
  } else {
    if (apply != nullptr && apply->before)
      shape.parts.push_back({transform_sweep(first, true), "Before", "unknown", "held"});
    shape.leading = count(shape.parts);
    shape.parts.push_back({first});
    if (apply != nullptr && apply->after) shape.parts.push_back({transform_sweep(first, false), "After", "held"});
  }
  std::vector<int> plane_dims;
  for (const Digit& digit : shape.planes) plane_dims.push_back(digit.dim);
  const bool holds_lines = apply != nullptr && apply->first_transform() != nullptr;
  for (KernelPart& part : shape.parts) {
    part.shape = shape_sweep(part.sweep, plane_dims);
    if (holds_lines) part.shape.line_points = shared_layout(lines_of(first), first.tile).line_points;
    shape.wide_indices = shape.wide_indices || needs_wide_indices(part.sweep);
  }
  shape.is_rotated = kernel.sweeps.size() == 1 && walks_over_peers(first, shape.parts[shape.leading].shape.walk);
  return shape;
}

}  // namespace wefft
