// Spreads charges onto one rank's block of the grid, and gathers their forces from it, on a GPU or on the host.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

/// The order of the B-splines. An atom touches its own cell and the `kOrder - 1` behind it, which may be ghosts.
constexpr int kOrder = 8;

struct Atom {
  double position[3];
  double charge;
  double force[3];
};

/// The weights of the `kOrder` points for an atom that is `fraction` into its cell, and their derivatives by that.
struct Spline {
  double weight[kOrder] = {1};
  double slope[kOrder] = {};

  ANYWHERE explicit Spline(double fraction) {
    for (int order = 2; order <= kOrder; ++order) {
      for (int j = order - 1; j >= 0; --j) {
        const double before = j > 0 ? weight[j - 1] : 0;
        slope[j] = before - weight[j];
        weight[j] = ((fraction + order - 1 - j) * before + (j + 1 - fraction) * weight[j]) / (order - 1);
      }
    }
  }
};

/// A rank's atoms, whose positions count cells from the corner of its block.
struct Mesh {
  Atom* atoms;
  int count;
  /// The block's first point.
  double* grid;
  std::int64_t strides[3];

  /// Calls `visit(point, weight, its gradient)` for each point that the atom touches.
  template <class Visit>
  ANYWHERE void for_each_point(const Atom& atom, Visit visit) const {
    const int cell[3] = {int(atom.position[0]), int(atom.position[1]), int(atom.position[2])};
    const Spline x(atom.position[0] - cell[0]), y(atom.position[1] - cell[1]), z(atom.position[2] - cell[2]);
    for (int point = 0; point < kOrder * kOrder * kOrder; ++point) {
      const int i = point / (kOrder * kOrder), j = point / kOrder % kOrder, k = point % kOrder;
      const double gradient[3] = {x.slope[i] * y.weight[j] * z.weight[k], x.weight[i] * y.slope[j] * z.weight[k],
                                  x.weight[i] * y.weight[j] * z.slope[k]};
      visit(grid[(cell[0] + i) * strides[0] + (cell[1] + j) * strides[1] + (cell[2] + k) * strides[2]],
            x.weight[i] * y.weight[j] * z.weight[k], gradient);
    }
  }

  ANYWHERE void spread(int number) const {
    const Atom& atom = atoms[number];
    for_each_point(atom, [&](double& point, double weight, const double* /*gradient*/) {
#ifdef __CUDA_ARCH__
      atomicAdd(&point, atom.charge * weight);
#else
      point += atom.charge * weight;
#endif
    });
  }

  /// The grid holds the potential.
  ANYWHERE void gather(int number) const {
    Atom& atom = atoms[number];
    for_each_point(atom, [&](double potential, double /*weight*/, const double* gradient) {
      for (int axis = 0; axis < 3; ++axis) atom.force[axis] -= atom.charge * potential * gradient[axis];
    });
  }
};

enum class Task { spread, gather };

/// Does the task for each atom, on the GPU's default stream.
void run_on_gpu(const Mesh& mesh, Task task, int gpu);
