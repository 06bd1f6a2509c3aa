// Finds how to deal the factors of a rank's axes to the fewest and fastest kernels.
#pragma once

#include <map>
#include "planner/ir/brick.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// The transform of one axis, among those that a rank runs one after another.
struct LocalAxis {
  AxisBody body;
  /// The array that it loads, on the rank that has the most; and the order of the one that it stores.
  Extents extents;
  Order order;
  double loaded_bytes = 0;
  double stored_bytes = 0;
  /// It stays whole, in a kernel of its own.
  bool is_pinned = false;
  /// It may be a leg; and share a kernel with the next axis.
  bool may_be_leg = false;
  bool may_join_next = false;
  /// Its kernel stores over a link, and takes as long as that does.
  bool waits_for_link = false;
  /// The passes of a plane kernel for it and the next axis, if there can be one.
  std::optional<double> plane_passes = {};

  auto operator<=>(const LocalAxis&) const = default;
};

struct LocalRun {
  std::vector<LocalAxis> axes;
  Precision precision = f64;
  /// It undoes another run, so its factors are that one's, transposed and in reverse.
  bool is_transposed = false;

  bool is_of_sphere() const { return axes.front().body.selection() != nullptr; }

  auto operator<=>(const LocalRun&) const = default;
};

/// One kernel's transforms, and the numbers in the run of its first and last axes.
struct FactorKernel {
  Legs legs;
  int first = 0;
  int last = 0;
};

/// The kernels of a factoring that lists all of the run's. Throws `BadRequest` if they cannot run.
std::vector<FactorKernel> kernels_of(const LocalRun& run, const Factoring& factoring, const Gpu& gpu);

/// The modelled passes of a kernel with one transform of the axis. They are infinite if that does not fit a block.
double lone_passes(const LocalAxis& axis, const Transform& transform, Precision precision, const Gpu& gpu);

Brick brick_of(const LocalRun& run, const FactorKernel& kernel);

/// The most promising factorings by their costs, which are in the bytes that a pass would move in that time. With
/// `in_place`, those that need a second array come last.
std::multimap<double, Factoring> ranked_factorings(const LocalRun& run, const Gpu& gpu, bool in_place);

}  // namespace wefft
