// Runs plans on known data and compares every point with the reference.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tests/support/guarded_array.hpp"
#include "wefft/wefft.hpp"

namespace wefft::test {

inline constexpr Direction kDirections[] = {Direction::forward, Direction::backward};

/// The promised relative L2 error.
constexpr double error_bound(Precision precision) { return precision == f64 ? 5e-15 : 2e-6; }

/// A sphere that is given by its cutoff gets the lists that the plan chose.
Problem with_wave_vectors(const Context& context, const Plan& plan, Problem problem);

/// Expects each batch member to be within the bound.
void expect_close(const Field& actual, const Field& expected, const Layouts& layouts);

/// The arrays of one execution, and the result that it should give. A sphere's lists must be those of all ranks.
class Trial {
 public:
  /// The arrays start `shift` elements past an aligned address.
  Trial(const Context& context, const Plan& plan, const Problem& problem, Direction direction, Field source,
        int shift = 0);
  /// On random data.
  Trial(const Context& context, const Plan& plan, const Problem& problem, Direction direction, std::uint64_t seed = 1);

  /// Writes the source again, and NaN into the target.
  void reset();
  std::vector<Arguments> arguments(Stream stream = nullptr);
  /// Does not wait for the device.
  void run(Plan& plan, Stream stream = nullptr) { plan.execute(direction_, arguments(stream)); }

  /// These wait for the device.
  Field result() const;
  std::vector<double> errors() const;
  /// The result is within the bound, and exact in a reshape. The guards, gaps and ghosts are intact, and so is the
  /// source unless the problem gives it up.
  void expect_right() const;

  /// They are one array in an in-place problem.
  GuardedArray& source() { return source_ ? *source_ : target_; }
  GuardedArray& target() { return target_; }

 private:
  Context context_;
  Problem problem_;
  Direction direction_;
  Layouts source_layouts_;
  Layouts target_layouts_;
  Field source_field_;
  Field expected_;
  std::optional<GuardedArray> source_;
  GuardedArray target_;
  std::vector<Bytes> source_before_;
  std::vector<Bytes> target_gaps_;
};

/// Checks both directions, each on its own random data. Collective.
void expect_right(const Context& context, Plan& plan, const Problem& problem, std::uint64_t seed = 1);
void expect_right(const Context& context, const Problem& problem, const PlanOptions& options = {});

}  // namespace wefft::test
