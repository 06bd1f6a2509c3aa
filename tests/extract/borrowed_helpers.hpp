// Stands for a header of the user's, of which operators take a part.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#define BORROWED_SQUARE(x) ((x) * (x))
#define BORROWED_DEFINE_SCALING(name, factor) \
  inline double name(double x) { return (factor)*x; }

namespace borrowed::physics {

inline constexpr double kViscosity = 0.125;
inline std::vector<double> history;

BORROWED_DEFINE_SCALING(doubled, 2)
BORROWED_DEFINE_SCALING(never_called, 3)

inline double damping(double k) { return std::exp(-kViscosity * BORROWED_SQUARE(k)); }
inline void record(double value) { history.push_back(value); }

/// With members that only the host can use.
struct Gas {
  double gamma = 1.4;

  double sound_speed(double temperature) const { return std::sqrt(gamma * temperature); }
  std::string describe() const { return "gamma " + std::to_string(gamma); }
  void print() const { std::puts(describe().c_str()); }
};

}  // namespace borrowed::physics
