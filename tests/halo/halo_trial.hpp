// A halo plan's arrays, and what they should hold by a reference that visits every element of every rank.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "tests/support/guarded_array.hpp"
#include "wefft/wefft.hpp"

namespace wefft::test {

class HaloTrial {
 public:
  /// Ghosts and gaps get random numbers too. Each array starts `shift` bytes past an aligned address.
  HaloTrial(const Context& context, const Plan& plan, std::uint64_t seed = 1, std::size_t shift = 0);

  std::vector<Arguments> arguments(Stream stream = nullptr);
  /// Does to the expected arrays what docs/halos.md says of the plan.
  void expect(Direction direction);
  /// Zeroes the first of each rank's cells at this depth in its box, in both the expected and the real arrays.
  void clear_cell(std::int64_t depth, const std::function<void(void* element, std::size_t bytes)>& clear);

  /// Whether the local ranks' arrays are as expected: bit for bit, or each real number to within `tolerance`.
  testing::AssertionResult is_right(double tolerance = 0) const;
  std::vector<Bytes> contents() const { return array_.contents(); }

 private:
  Context context_;
  Problem problem_;
  /// The list covers all ranks, and not only the local ones.
  std::vector<Layout> layouts_;
  std::vector<Bytes> expected_;
  GuardedArray array_;
};

/// Runs each direction that the plan has, whole and then in two calls, on the same arrays. Collective.
void expect_right_halo(const Context& context, Plan& plan, std::size_t shift = 0);

/// `stages` is from `around_round_trip`, in f64. It must do what the halo does going backward and then forward.
/// Collective.
void expect_right_halo_stages(const Context& context, Plan& halo, Plan& stages);

}  // namespace wefft::test
