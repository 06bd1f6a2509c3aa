// One of a plan's arrays, as the caller names it and gives it to be saved, loaded or gathered.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/files/npy_blocks.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {

struct NamedArray {
  /// Checks the caller's blocks, which the call will use with the permission `needed`. Throws `BadRequest`.
  NamedArray(const Plan& plan, std::string_view name, const detail::Operand<const void>& array, Permission needed);

  /// Messages call it so, as in "the input".
  std::string title;
  /// Each of this process's ranks has one.
  std::vector<Layout> layouts;
  OwnBlocks blocks;
  /// The order in which the problem's storage has the dimensions.
  Order order;
  bool is_port = false;
  /// Whether it has a value for each mode of a sphere.
  bool is_sphere = false;
};

}  // namespace wefft
