// Strided copies on a stream.
#pragma once

#include "runtime/gpu/cuda.hpp"
#include "runtime/memory/strided_copy.hpp"

namespace wefft {

/// Copies between any memory that is pinned or on a GPU. It touches nothing between the runs, and can be captured.
void enqueue_copy(const StridedCopy& copy, cudaStream_t stream);

}  // namespace wefft
