// Filling, comparing and copying arrays where they are, with the kernels of templates/arrays.cuh.
#pragma once

#include "runtime/measure/known_values.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {

/// The values of an array. They are the seeded random field, unless one of these members is set.
struct BlockValues {
  /// The whole array in C order, which the rank must be able to read.
  const void* dense = nullptr;
  Factors factors = {};
  /// The random field is taken as bits, which suits elements of any type.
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

  void operator+=(const Squares& other) { *this = {error + other.error, reference + other.reference}; }
};

/// The relative L2 error from the squares of all processes. Collective.
double relative_error(const Context& context, const Squares& own);

struct Projection {
  /// The sum of the block's points times the values.
  Precise sum = 0;
  /// The sum of the squares of the block's points.
  double squares = 0;
};

/// These touch only the points of the layout's box.
void fill(const Context& context, const BlockView& view);
Squares compare(const Context& context, const BlockView& view);
Projection project(const Context& context, const BlockView& view);

}  // namespace wefft
