// Ewald's sums, term by term, for charges in a periodic cube of side 1.
#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "mesh.hpp"

using Triple = std::array<double, 3>;

/// The energy, the virial (xx, yy, zz, xy, xz, yz) and the forces, or a part of them.
struct Coulomb {
  double energy = 0;
  std::array<double, 6> virial = {};
  std::vector<double> forces;

  /// Adds `along_diagonal` times the identity, and `factor` times the outer product of `v` with itself.
  void add_to_virial(double along_diagonal, double factor, const Triple& v) {
    const std::array products{v[0] * v[0], v[1] * v[1], v[2] * v[2], v[0] * v[1], v[0] * v[2], v[1] * v[2]};
    for (int entry = 0; entry < 6; ++entry)
      virial[entry] += (entry < 3 ? along_diagonal : 0) + factor * products[entry];
  }
};

/// Calls `visit` for each triple of whole numbers up to `reach` in size.
template <class Visit>
void for_each_lattice_point(int reach, const Visit& visit) {
  for (int i = -reach; i <= reach; ++i) {
    for (int j = -reach; j <= reach; ++j) {
      for (int k = -reach; k <= reach; ++k) visit(Triple{double(i), double(j), double(k)});
    }
  }
}

/// Adds the pairs, screened by erfc(beta r), and takes away what each charge has from its own screen.
inline void add_near_part(const std::vector<Atom>& atoms, double beta, Coulomb& sums) {
  constexpr double kOverRootPi = std::numbers::inv_sqrtpi;
  for (std::size_t own = 0; own < atoms.size(); ++own) {
    sums.energy -= beta * kOverRootPi * atoms[own].charge * atoms[own].charge;
    for (const Atom& other : atoms) {
      for_each_lattice_point(2, [&](Triple d) {
        for (int axis = 0; axis < 3; ++axis) d[axis] += atoms[own].position[axis] - other.position[axis];
        const double r = std::hypot(d[0], d[1], d[2]), product = atoms[own].charge * other.charge;
        if (r == 0) return;
        const double pair = product * std::erfc(beta * r) / r;
        const double push = (pair + 2 * product * beta * kOverRootPi * std::exp(-beta * beta * r * r)) / (r * r);
        sums.energy += pair / 2;
        sums.add_to_virial(0, push / 2, d);
        for (int axis = 0; axis < 3; ++axis) sums.forces[3 * own + axis] += push * d[axis];
      });
    }
  }
}

/// The sum over wave vectors, which the mesh stands in for.
inline Coulomb far_part_directly(const std::vector<Atom>& atoms, double beta) {
  using std::numbers::pi;
  Coulomb sums{.forces = std::vector<double>(3 * atoms.size())};
  for_each_lattice_point(static_cast<int>(std::ceil(2 * beta)), [&](const Triple& m) {
    const double m2 = m[0] * m[0] + m[1] * m[1] + m[2] * m[2], damping = pi * pi * m2 / (beta * beta);
    if (m2 == 0) return;
    const auto wave = [&](const Atom& atom) {
      return atom.charge *
             std::polar(1.0, 2 * pi * (m[0] * atom.position[0] + m[1] * atom.position[1] + m[2] * atom.position[2]));
    };
    std::complex<double> structure;
    for (const Atom& atom : atoms) structure += wave(atom);
    const double green = std::exp(-damping) / (pi * m2), energy = green * std::norm(structure) / 2;
    sums.energy += energy;
    sums.add_to_virial(energy, -2 * energy * (1 + damping) / m2, m);
    for (std::size_t at = 0; at < sums.forces.size(); ++at)
      sums.forces[at] += 2 * pi * m[at % 3] * green * (wave(atoms[at / 3]) * std::conj(structure)).imag();
  });
  return sums;
}
