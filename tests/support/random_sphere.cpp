#include "tests/support/random_sphere.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace wefft::test {
namespace {

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

int highest_mode(Index length) { return static_cast<int>((length - 1) / 2); }

// A skewed cell whose sides are about as long as the grid's, and a cutoff that fills much of the grid.
Sphere random_cutoff(Random& random, const Extents& shape, bool is_half) {
  Sphere sphere;
  const double skew = random.pick({0.0, 0.3});
  double radius = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    Vector& side = sphere.lattice[axis];
    for (int part = 0; part < 3; ++part) {
      side[part] = static_cast<double>(shape[axis]) * ((part == axis ? 1 : 0) + skew * random.signed_fraction());
    }
    if (!is_half && !random.one_in(3)) sphere.k_point[axis] = random.signed_fraction() / 2;
    const double reach = highest_mode(shape[axis]) + 0.97 - std::abs(sphere.k_point[axis]);
    radius = std::min(radius, 2 * std::numbers::pi * reach / std::sqrt(dot(side, side)));
  }
  radius *= 0.7 + 0.29 * random.signed_fraction();
  sphere.cutoff = radius * radius / 2;
  return sphere;
}

std::vector<WaveVector> half_of(Random& random, const std::vector<WaveVector>& modes) {
  const bool has_any_signs = random.one_in(2);
  std::vector<WaveVector> half;
  for (const WaveVector& mode : modes) {
    if (mode >= negated(mode)) half.push_back(has_any_signs && random.one_in(2) ? negated(mode) : mode);
  }
  return half;
}

std::vector<std::vector<WaveVector>> dealt(Random& random, const std::vector<WaveVector>& modes, int ranks) {
  const int owners = random.one_in(4) ? random.between(1, ranks) : ranks;
  const bool keeps_columns = !random.one_in(3);
  const int column_axis = random.between(0, 2);
  std::map<WaveVector, int> owner_of;
  std::vector<std::vector<WaveVector>> lists(ranks);
  for (const WaveVector& mode : modes) {
    WaveVector unit = mode;
    if (keeps_columns) unit[column_axis] = 0;
    lists[owner_of.try_emplace(unit, random.between(0, owners - 1)).first->second].push_back(mode);
  }
  random.shuffle(lists);
  if (random.one_in(2)) {
    for (std::vector<WaveVector>& list : lists) random.shuffle(list);
  }
  return lists;
}

}  // namespace

Sphere random_sphere(Random& random, const Extents& shape, bool is_half, int ranks) {
  Sphere sphere;
  std::vector<WaveVector> modes;
  while (modes.empty()) {
    sphere = random_cutoff(random, shape, is_half);
    modes = modes_within_cutoff(sphere, shape);
  }
  if (random.one_in(3)) return sphere;
  if (is_half) modes = half_of(random, modes);
  // A list need not be round: it may have holes, and a Nyquist mode.
  if (random.one_in(4)) {
    modes.erase(std::remove_if(modes.begin() + 1, modes.end(), [&](const WaveVector&) { return random.one_in(3); }),
                modes.end());
    const int axis = random.between(0, 2);
    if (!is_half && shape[axis] % 2 == 0) modes.emplace_back()[axis] = -static_cast<int>(shape[axis] / 2);
  }
  return {.wave_vectors = dealt(random, modes, ranks)};
}

std::vector<WaveVector> modes_within_cutoff(const Sphere& sphere, const Extents& shape) {
  const auto& [a, b, c] = sphere.lattice;
  const Vector reciprocal[] = {cross(b, c), cross(c, a), cross(a, b)};
  const double scale = 2 * std::numbers::pi / dot(a, reciprocal[0]);
  const WaveVector most{highest_mode(shape[0]), highest_mode(shape[1]), highest_mode(shape[2])};
  std::vector<WaveVector> modes;
  WaveVector mode;
  for (mode[0] = -most[0]; mode[0] <= most[0]; ++mode[0]) {
    for (mode[1] = -most[1]; mode[1] <= most[1]; ++mode[1]) {
      for (mode[2] = -most[2]; mode[2] <= most[2]; ++mode[2]) {
        Vector wave{};
        for (int axis = 0; axis < 3; ++axis) {
          for (int part = 0; part < 3; ++part) {
            wave[part] += scale * (mode[axis] + sphere.k_point[axis]) * reciprocal[axis][part];
          }
        }
        if (dot(wave, wave) / 2 <= sphere.cutoff) modes.push_back(mode);
      }
    }
  }
  return modes;
}

}  // namespace wefft::test
