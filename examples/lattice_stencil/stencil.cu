#include <stdexcept>

#include "stencil.hpp"

namespace {

constexpr int kThreads = 256;

__global__ void update(Region region) {
  const std::int64_t number = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (number < region.numbers()) region.update(number);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

void update_on_gpu(const Region& region, int gpu) {
  if (region.numbers() == 0) return;
  check(cudaSetDevice(gpu));
  update<<<(region.numbers() + kThreads - 1) / kThreads, kThreads>>>(region);
  check(cudaGetLastError());
}
