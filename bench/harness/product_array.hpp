// A large complex array that is a product of random vectors, so that the direct sum for any output is quick.
#pragma once

#include <complex>
#include <vector>

#include "planner/base/geometry.hpp"

namespace wefft::bench {

class ProductArray {
 public:
  /// `problem` is c2c in f64 and C order, without a batch. One axis is a product along its fold.
  explicit ProductArray(const Problem& problem);

  /// These use all cores.
  void fill(std::complex<double>* array) const;
  /// The relative L2 error of sampled outputs of the forward transform.
  double error_in(const std::complex<double>* spectrum) const;

 private:
  std::complex<long double> direct_sum(Index output) const;

  bool is_folded_;
  Extents shape_;
  std::vector<std::vector<std::complex<double>>> vectors_;
};

}  // namespace wefft::bench
