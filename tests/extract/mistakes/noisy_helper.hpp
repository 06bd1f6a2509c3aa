#pragma once

#include <cstdlib>

inline double noisy(double x) {
  return x + std::rand();  // error: rand' is only in the host's library
}
