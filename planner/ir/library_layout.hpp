// Which pairs of arrays cuFFT can transform between.
#pragma once

#include <optional>
#include <vector>

#include "planner/ir/distributed_array.hpp"

namespace wefft {

/// The untransformed dimensions, the slowest first, as at most two runs that each have one stride in both arrays.
struct LibraryBatching {
  std::vector<int> batch_dims;
  std::vector<int> loop_dims;
};

/// Gives nothing if the library cannot address the arrays, or could only slowly.
std::optional<LibraryBatching> library_batching(const DistributedArray& input, const std::vector<Transform>& transforms,
                                                const DistributedArray& output);

}  // namespace wefft
