// The points that a kernel with several legs holds on the chip, and how the legs deal them to blocks and threads.
#pragma once

#include "planner/ir/line_layout.hpp"

namespace wefft {

/// A brick has a coordinate along each leg, with the leg's number, and a last one that counts independent bricks side
/// by side. A leg's lines are numbered by all other coordinates.
struct Brick {
  struct Leg {
    Lines lines;
    /// The points along its coordinate before it has run, and after.
    Index loaded = 0;
    Index stored = 0;

    /// Whether it still reads its scratch while it sends. An even r2c finishes first, unless it sends to other blocks,
    /// which takes long enough to hide its arithmetic.
    bool keeps_scratch(bool sends_to_cluster) const {
      return lines.shares_outputs && (sends_to_cluster || !wefft::shares_outputs(lines.transform, nullptr));
    }
    auto operator<=>(const Leg&) const = default;
  };

  std::vector<Leg> legs;
  /// The coordinates from the fastest in memory to the slowest.
  std::vector<int> coordinates;
  /// The bricks of the rank that has the most, and how many of them are neighbours in memory.
  Index count = 1;
  Index neighbours = 1;
  /// If operators follow the legs, and then the legs in reverse: the passes that the operators' own arrays add.
  std::optional<double> passes_of_ports = {};

  int across() const { return wefft::count(legs); }
  /// Whether runs in memory are across the bricks, and not along a leg.
  bool is_strided() const { return coordinates.front() == across(); }
  Index point_bytes() const { return legs.front().lines.point_bytes(); }
  /// The extent of a coordinate while a leg runs, with `width` bricks side by side.
  Index extent(int coordinate, int leg, int width) const {
    return coordinate == across() ? width : coordinate < leg ? legs[coordinate].stored : legs[coordinate].loaded;
  }
  /// The most complex numbers that one brick has in any leg.
  Index points() const;
  /// The brick that undoes this one's legs.
  Brick reversed() const;
  auto operator<=>(const Brick&) const = default;
};

/// `order` and `extents` are those of the array that the first leg loads.
Brick brick_of(const Legs& legs, const Order& order, Extents extents, Precision precision);
Brick brick_of(const Sweep& sweep);

struct LegLayout {
  /// The tile's lines are those that the block takes at once. With one radix step it may take several rounds.
  Tile tile;
  int rounds = 1;
  /// The lines of the cluster, and of each of its blocks.
  Index lines = 0;
  Index block_lines = 0;
  /// Where its radix steps work in shared memory, in points.
  Index scratch_start = 0;

  /// How its inputs wait in shared memory, and whether other blocks store them. The first leg has no use for these.
  Index line_stride = 0;
  Index point_stride = 0;
  bool receives_from_cluster = false;
};

struct BrickLayout {
  std::vector<LegLayout> legs;
  Index shared_bytes = 0;
};

/// It has no legs if the tile's radices do not make up theirs, or if its threads are too few. Around operators, the
/// legs of the reversed brick follow.
BrickLayout brick_layout(const Brick& brick, const Tile& tile);

/// How much a step along `coordinate` adds to the number of a leg's line. For -1 it is the number of its lines.
Index line_step(const Brick& brick, int coordinate, int leg, int width);

/// The passes over a kernel's array that its operators' fields and states add.
double passes_of_ports(const Apply& apply);

/// One leg as a plain sweep, whose sides towards the other legs are held on the chip.
Sweep leg_sweep(const Sweep& sweep, int leg, const LegLayout& layout);

}  // namespace wefft
