#include "planner/ir/brick.hpp"
#include "planner/problem/port_roles.hpp"

#include <bit>

namespace wefft {
namespace {

Index loaded_points(const AxisBody& axis) {
  const Transform& transform = axis.transform.value();
  if (axis.prologue && !transform.factor) return axis.prologue->stored;
  return transform.is_real && transform.direction == Direction::backward ? transform.length / 2 + 1 : transform.length;
}

// The bricks that follow each other in memory: along the fastest dimensions, up to the first that has a leg.
Index neighbours_of(const std::vector<Transform>& transforms, const Order& order, const Extents& extents) {
  Index neighbours = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    std::optional<Index> done;
    for (const Transform& leg : transforms) {
      if (leg.dim == *dim) done = leg.factor ? std::min(leg.factor->done, done.value_or(leg.factor->done)) : 1;
    }
    if (done) return neighbours * *done;
    neighbours *= extents[*dim];
  }
  return neighbours;
}

// The coordinate that numbers a leg's lines most slowly, or the fastest one. Those of one point do not count.
int extreme_coordinate(const Brick& brick, int leg, int width, bool slowest) {
  int found = -1;
  for (int coordinate : brick.coordinates) {
    if (coordinate != leg && brick.extent(coordinate, leg, width) > 1 && (slowest || found < 0)) found = coordinate;
  }
  return found;
}

// The least odd multiple of a run of threads, so that neighbouring runs meet different banks.
Index pitch_for(Index points, Index run, Index point_bytes) {
  const auto unit = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(run)));
  return unit * point_bytes >= kBankRowBytes ? points : (ceil_div(points, unit) | 1) * unit;
}

// Points wait in the order in which their senders' threads run, since stores into other blocks must coalesce.
void lay_out_inputs(const Brick& brick, const Tile& tile, int leg, const LegLayout& sender, LegLayout& own) {
  const bool sends_rows = brick.legs[leg - 1].lines.contiguous;
  const int fastest = sends_rows ? leg - 1 : extreme_coordinate(brick, leg - 1, tile.lines, false);
  if (fastest == leg || brick.legs[leg].lines.contiguous) {
    const Index run = brick.legs[leg].lines.contiguous ? own.tile.threads_per_line : 1;
    own.point_stride = 1;
    own.line_stride = pitch_for(brick.legs[leg].loaded, run, brick.point_bytes());
  } else {
    const Index run = sends_rows    ? sender.tile.threads_per_line
                      : fastest < 0 ? 1
                                    : brick.extent(fastest, leg - 1, tile.lines);
    own.line_stride = 1;
    own.point_stride = pitch_for(own.block_lines, run, brick.point_bytes());
  }
  const int slowest = extreme_coordinate(brick, leg, tile.lines, true);
  const bool keeps_share = slowest >= 0 && slowest == extreme_coordinate(brick, leg - 1, tile.lines, true) &&
                           brick.extent(slowest, leg, tile.lines) % tile.blocks == 0;
  own.receives_from_cluster = tile.blocks > 1 && !keeps_share;
}

// A line gets as many threads as the block has for it, less those that would not lighten any thread's load.
bool deal_threads(const Lines& lines, int threads, LegLayout& leg) {
  Tile& tile = leg.tile;
  leg.rounds = static_cast<int>(ceil_div(leg.block_lines, threads));
  tile.lines = static_cast<int>(ceil_div(leg.block_lines, leg.rounds));
  tile.threads_per_line = threads / tile.lines;
  const int points = points_per_thread(tile);
  Index needed = 1;
  for (int radix : tile.radices) needed = std::max(needed, ceil_div(tile.radix_product() / radix, points / radix));
  tile.threads_per_line = static_cast<int>(needed);
  return leg.rounds == 1 || (tile.radices.size() == 1 && !lines.shares_outputs);
}

BrickLayout one_way_layout(const Brick& brick, const Tile& tile) {
  BrickLayout layout;
  auto radix = tile.radices.begin();
  Index waiting_points = 0;
  for (int leg = 0; leg < brick.across(); ++leg) {
    const Lines& lines = brick.legs[leg].lines;
    LegLayout own;
    own.tile.resident_blocks = tile.resident_blocks;
    own.tile.padded = tile.padded;
    own.tile.prefetch = leg == 0 ? tile.prefetch : 0;
    while (radix != tile.radices.end() && own.tile.radix_product() < lines.transform.complex_length())
      own.tile.radices.push_back(*radix++);
    own.lines = line_step(brick, -1, leg, tile.lines);
    own.block_lines = ceil_div(own.lines, tile.blocks);
    if (own.tile.radix_product() != lines.transform.complex_length() || !deal_threads(lines, tile.threads(), own))
      return {};
    if (leg > 0) lay_out_inputs(brick, tile, leg, layout.legs.back(), own);
    waiting_points =
        std::max({waiting_points, own.block_lines * own.line_stride, brick.legs[leg].loaded * own.point_stride});
    layout.legs.push_back(std::move(own));
  }
  if (radix != tile.radices.end()) return {};
  layout.shared_bytes = waiting_points * brick.point_bytes();
  for (int leg = 0; leg < brick.across(); ++leg) {
    const Lines& lines = brick.legs[leg].lines;
    LegLayout& own = layout.legs[leg];
    if (leg + 1 < brick.across() && brick.legs[leg].keeps_scratch(layout.legs[leg + 1].receives_from_cluster))
      own.scratch_start = waiting_points;
    layout.shared_bytes =
        std::max(layout.shared_bytes, own.scratch_start * brick.point_bytes() + shared_layout(lines, own.tile).bytes);
  }
  return layout;
}

}  // namespace

Brick Brick::reversed() const {
  Brick back = *this;
  std::ranges::reverse(back.legs);
  for (Leg& leg : back.legs) {
    std::swap(leg.loaded, leg.stored);
    if (std::optional<Factor>& factor = leg.lines.transform.factor) factor->is_transposed = !factor->is_transposed;
  }
  for (int& coordinate : back.coordinates) coordinate = coordinate == across() ? coordinate : across() - 1 - coordinate;
  return back;
}

Index Brick::points() const {
  Index most = 0;
  for (int leg = 0; leg < across(); ++leg) {
    Index own = legs[leg].lines.transform.complex_length();
    for (int other = 0; other < across(); ++other) own *= other == leg ? 1 : extent(other, leg, 1);
    most = std::max(most, own);
  }
  return most;
}

Brick brick_of(const Legs& legs, const Order& order, Extents extents, Precision precision) {
  Brick brick;
  std::vector<Transform> transforms;
  for (const AxisBody& axis : legs.axes) {
    const Transform& transform = transforms.emplace_back(axis.transform.value());
    Lines lines{transform, precision};
    lines.contiguous = lines.stores_contiguous = transform.dim == order.back() && !transform.factor;
    lines.shares_outputs = shares_outputs(transform, axis.epilogue ? &*axis.epilogue : nullptr);
    brick.legs.push_back({lines, loaded_points(axis),
                          axis.epilogue && !transform.factor ? axis.epilogue->stored : transform.stored_length()});
  }
  count_butterflies(transforms, extents);
  brick.count = product(extents);
  brick.neighbours = neighbours_of(transforms, order, extents);
  for (int leg = 0; leg < brick.across(); ++leg) brick.coordinates.push_back(leg);
  std::ranges::stable_sort(brick.coordinates, std::greater{},
                           [&](int leg) { return std::ranges::find(order, transforms[leg].dim); });
  brick.coordinates.insert(brick.neighbours > 1 ? brick.coordinates.begin() : brick.coordinates.end(), brick.across());
  return brick;
}

Brick brick_of(const Sweep& sweep) {
  Extents extents;
  for (const Bound& extent : sweep.extents) extents.push_back(extent.most);
  const auto* apply = find_node<Apply>(sweep.body);
  const Legs legs =
      apply != nullptr ? Legs{{apply->outer->before, apply->before.value()}} : *find_node<Legs>(sweep.body);
  Brick brick = brick_of(legs, leading_form(sweep).order, extents, sweep.load_form.element.precision);
  if (apply != nullptr) brick.passes_of_ports = passes_of_ports(*apply);
  return brick;
}

double passes_of_ports(const Apply& apply) {
  double numbers = 0;
  for (const Port& port : apply.ports()) {
    if (is_field(port.role)) numbers += parts_of(port) * (port.role == Role::state ? 2 : 1);
  }
  // A pass reads and writes a complex number.
  return numbers / 4;
}

BrickLayout brick_layout(const Brick& brick, const Tile& tile) {
  BrickLayout layout = one_way_layout(brick, tile);
  if (!brick.passes_of_ports || layout.legs.empty()) return layout;
  // With reversed radices, the way back starts with the points that each thread has.
  Tile reversed = tile;
  std::ranges::reverse(reversed.radices);
  reversed.prefetch = 0;
  const BrickLayout back = one_way_layout(brick.reversed(), reversed);
  layout.legs.insert(layout.legs.end(), back.legs.begin(), back.legs.end());
  layout.shared_bytes = std::max(layout.shared_bytes, back.shared_bytes);
  return layout;
}

Index line_step(const Brick& brick, int coordinate, int leg, int width) {
  Index step = 1;
  for (int faster : brick.coordinates) {
    if (faster == coordinate) break;
    if (faster != leg) step *= brick.extent(faster, leg, width);
  }
  return step;
}

Sweep leg_sweep(const Sweep& sweep, int leg, const LegLayout& layout) {
  const std::vector<AxisBody> axes = legs_of(sweep.body);
  MapForm held{
      {sweep.load_form.element.precision, true}, {}, {sweep.extents.size(), {0, 0}}, leading_form(sweep).order};
  held.is_held = true;
  held.most_extents = Extents(sweep.extents.size(), 1);
  Sweep plain = sweep;
  plain.body = axes[leg].nodes();
  plain.tile = layout.tile;
  plain.ports.clear();
  if (leg > 0) {
    plain.load_form = held;
    plain.load.clear();
  } else if (const auto* scale = find_node<Scale>(sweep.body)) {
    plain.body.emplace_back(*scale);
  }
  if (leg + 1 < count(axes)) {
    plain.store_form = held;
    plain.store.clear();
  }
  return plain;
}

}  // namespace wefft
