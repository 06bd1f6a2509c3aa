// One library step as a cuFFT plan.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "planner/ir/program.hpp"

namespace wefft {

/// It must be made, used and destroyed with its GPU current.
class CufftPlan {
 public:
  /// The step must have pieces.
  CufftPlan(const LibraryStep& step, Precision precision);
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan();

  std::size_t work_bytes() const { return work_bytes_; }
  void enqueue(std::byte* source, std::byte* target, void* work_area, cudaStream_t stream) const;

 private:
  int handle_ = 0;
  std::size_t work_bytes_ = 0;
  Direction direction_;
  /// The loop of calls, with its strides in bytes.
  Repeat calls_;
};

}  // namespace wefft
