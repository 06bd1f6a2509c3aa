// Moves a whole field to and from the blocks that a plan's layouts describe.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tests/support/field.hpp"
#include "wefft/plan.hpp"

namespace wefft::test {

/// One for each rank of this process.
using Layouts = std::vector<Layout>;

/// Those of the array that `direction` reads, and of the one that it writes.
Layouts source_layouts(const Context& context, const Plan& plan, Direction direction);
Layouts target_layouts(const Context& context, const Plan& plan, Direction direction);

/// These take one rank's block in host memory, and touch only the points of its box.
void scatter_block(const Field& field, const Layout& layout, std::span<std::byte> block);
void gather_block(std::span<const std::byte> block, const Layout& layout, Field& field);
/// Leaves only the gaps and the ghosts.
void clear_points(const Layout& layout, std::int64_t batch, std::span<std::byte> block);

/// NaN everywhere, so that a point which no rank holds cannot pass for right.
Field unknown_field(const Layout& layout, std::int64_t batch);

/// The relative L2 error of each batch member. A process that holds only part of the array answers for its share:
/// if every process is within a bound, so is the whole.
std::vector<double> relative_errors(const Field& actual, const Field& expected, const Layouts& layouts);

template <class T>
void scatter(const Field& field, const Layouts& layouts, Array<T>& array) {
  for (int local = 0; local < array.local_ranks(); ++local) {
    std::vector<T> block = array.to_host(local);
    scatter_block(field, layouts[local], std::as_writable_bytes(std::span(block)));
    array.copy_from_host(block, local);
  }
}

template <class T>
Field gather(const Array<T>& array, const Layouts& layouts, std::int64_t batch = 1) {
  Field field = unknown_field(layouts.front(), batch);
  for (int local = 0; local < array.local_ranks(); ++local) {
    const std::vector<T> block = array.to_host(local);
    gather_block(std::as_bytes(std::span(block)), layouts[local], field);
  }
  return field;
}

}  // namespace wefft::test
