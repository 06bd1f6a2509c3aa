// Filling, comparing and copying arrays where they are, with the kernels of templates/arrays.cuh.
#pragma once

#include <memory>

#include "runtime/state.hpp"

namespace wefft {

/// The seeded random field, unless one of these is set. They must be readable from the rank.
struct WholeArray {
  const void* dense = nullptr;
  /// As `known_factors` lists them.
  const double* factors = nullptr;
};

/// A block of `layout` at `data` on a local rank, which stands for `scale` times its part of a whole array.
struct BlockView {
  int local = 0;
  void* data = nullptr;
  const Layout& layout;
  Index batch = 1;
  WholeArray whole = {};
  double scale = 1;
};

struct Squares {
  double error = 0;
  double reference = 0;
};

void fill(const Context& context, const BlockView& view);
Squares compare(const Context& context, const BlockView& view);

/// The time of a plain copy kernel on the first local rank, in ms.
double copy_ms(const Context& context, void* to, const void* from, std::size_t bytes);

}  // namespace wefft
