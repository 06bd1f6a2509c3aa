// Random data whose transform is known at every point, at any size and on any rank, without communication.
//
// The source is a product a(i) b(j) c(k) of random vectors, so its transform is the product of their 1-D transforms.
// Such products span all arrays, so no wrong linear map agrees with the right one on them.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/base/geometry.hpp"
#include "runtime/measure/precise_dft.hpp"
#include "wefft/layout.hpp"

namespace wefft {

/// The points of an array that a rank holds.
struct Share {
  /// The batch is dimension 0.
  Box box;
  /// Only a sphere has wave vectors.
  std::vector<WaveVector> wave_vectors = {};
};

/// A rank's share of the array that the direction `reader` reads.
Share share_of(const Problem& problem, Direction reader, const Layout& layout);
Box box_with_batch(const Layout& layout);

/// A vector for each dimension of a share's box. A point's value is the product of its entries, or the real part of it.
using Factors = std::vector<PreciseLine>;

/// Returns weights of modulus 1. A point's weight is the same on whichever rank has it.
Factors random_weights(const Layout& layout, std::uint64_t seed);

class KnownValues {
 public:
  /// `problem` must be valid. Going backward, a half spectrum is not Hermitian, and the result is NumPy's.
  KnownValues(const Problem& problem, Direction direction, std::uint64_t seed = 1);

  Factors source(const Share& share) const;

  /// Cut off at a sphere, a spectrum is no product. Its backward transform is checked through projections.
  bool knows_result() const { return !(is_sphere_ && is_backward_); }
  Factors result(const Share& share) const;

  /// A projection is the sum of the result times weights of modulus 1. Over random weights, the mean of its squared
  /// error is the squared L2 error of the result. This many estimate that error to about a fifth.
  static constexpr int kProjections = 8;
  Factors weights(int projection, const Share& share) const;
  /// What these modes of the source add to each projection.
  PreciseLine projections(const std::vector<WaveVector>& wave_vectors) const;

 private:
  bool is_sphere_;
  bool is_backward_;
  bool is_half_sphere_;
  bool is_adjoint_;
  Factors source_;
  Factors result_;
  std::vector<Factors> weights_;
  /// The transform of each projection's weights, which is what a mode of value 1 adds to that projection.
  std::vector<Factors> weights_of_modes_;
};

}  // namespace wefft
