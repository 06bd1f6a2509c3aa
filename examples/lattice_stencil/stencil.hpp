// One step of diffusion on a 4-D lattice, for the host and for a GPU.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define STENCIL_FUNCTION __host__ __device__
#else
#define STENCIL_FUNCTION
#endif

constexpr int kAxes = 4;
/// The real numbers at each site, which are neighbours in memory.
constexpr int kComponents = 3;
constexpr double kRate = 0.05;

/// A box of sites in two arrays with the same layout.
struct Region {
  const double* from;
  double* to;
  std::int64_t extent[kAxes];
  std::int64_t strides[kAxes];

  STENCIL_FUNCTION std::int64_t numbers() const { return extent[0] * extent[1] * extent[2] * extent[3] * kComponents; }

  STENCIL_FUNCTION void update(std::int64_t number) const {
    std::int64_t at = number % kComponents;
    number /= kComponents;
    for (int axis = kAxes - 1; axis >= 0; --axis) {
      at += number % extent[axis] * strides[axis];
      number /= extent[axis];
    }
    double laplacian = 0;
    for (std::int64_t stride : strides) laplacian += from[at - stride] - 2 * from[at] + from[at + stride];
    to[at] = from[at] + kRate * laplacian;
  }
};

/// Launches a kernel on the GPU's default stream.
void update_on_gpu(const Region& region, int gpu);
