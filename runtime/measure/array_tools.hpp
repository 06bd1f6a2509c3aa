// Filling, comparing and copying arrays where they are, with the kernels of templates/arrays.cuh.
#pragma once

#include "runtime/measure/known_values.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {

/// The seeded random field, unless one of these is set.
struct BlockValues {
  /// The whole array in C order, which the rank must be able to read.
  const void* dense = nullptr;
  Factors factors = {};
  /// The field as bits, for elements of any type.
  bool is_bits = false;
};

/// A block of `layout` at `data` on a local rank, which stands for `scale` times the values.
struct BlockView {
  int local = 0;
  void* data = nullptr;
  Layout layout;
  BlockValues values = {};
  double scale = 1;
};

struct Squares {
  double error = 0;
  double reference = 0;
};

struct Projection {
  /// Of the block's points times the values.
  Precise sum = 0;
  /// Of the block's points.
  double squares = 0;
};

/// These touch only the points of the layout's box.
void fill(const Context& context, const BlockView& view);
Squares compare(const Context& context, const BlockView& view);
Projection project(const Context& context, const BlockView& view);

}  // namespace wefft
