// Random data whose transform is known at every point, at any size and on any rank, without communication.
//
// The source is a sum of a few products a(i) b(j) c(k) of random vectors, so its transform is the same sum over the
// vectors' 1-D transforms. Such products span all arrays, so no wrong linear map agrees with the right one on them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cli/host_block.hpp"
#include "cli/precise_dft.hpp"

namespace wefft::cli {

/// Sums over points, which add up over blocks.
struct SquaredNorms {
  double of_error = 0;
  double of_reference = 0;
};

class Reference {
 public:
  /// `problem` must be valid. Going backward, a half spectrum is not Hermitian, and the result is NumPy's.
  Reference(const Problem& problem, Direction direction, std::uint64_t seed);

  void fill_source(HostBlock& block) const;
  SquaredNorms compare_result(const HostBlock& block) const;

  static constexpr int kTerms = 2;
  /// For each term, a vector for each dimension.
  using Products = std::array<std::vector<PreciseLine>, kTerms>;

 private:
  Products source_;
  Products result_;
};

}  // namespace wefft::cli
