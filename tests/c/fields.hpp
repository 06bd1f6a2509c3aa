// Moves whole fields to and from a C plan's arrays, with nothing but the C interface's layouts.
#pragma once

#include <cmath>
#include <complex>
#include <functional>

#include "tests/c/handles.hpp"
#include "tests/support/field.hpp"

namespace wefft::test {

/// Calls `visit` with each point's element in the block, and its place in a field without a batch.
inline void for_each_point(const wefft_layout* layout, const std::function<void(std::int64_t, std::int64_t)>& visit) {
  const Integers shape = per_axis(layout, "global_shape"), lower = per_axis(layout, "lower");
  const Integers extent = per_axis(layout, "extent"), strides = per_axis(layout, "strides");
  const std::function<void(std::size_t, std::int64_t, std::int64_t)> descend = [&](auto axis, auto element,
                                                                                   auto place) {
    if (axis == shape.size()) return visit(element, place);
    for (std::int64_t i = 0; i < extent[axis]; ++i) {
      descend(axis + 1, element + i * strides[axis], place * shape[axis] + lower[axis] + i);
    }
  };
  descend(0, get(wefft_layout_get_integer, layout, "offset"), 0);
}

/// One of a plan's arrays in f64, on this process's ranks.
class CField {
 public:
  CField(const wefft_context* context, const wefft_plan* plan, const char* name)
      : array_(wefft_array_create, plan, name) {
    const auto first = static_cast<int>(get(wefft_context_get_integer, context, "first_rank"));
    for (int local = 0; local < get(wefft_context_get_integer, context, "local_ranks"); ++local) {
      layouts_.emplace_back(wefft_layout_create, plan, name, first + local);
    }
  }

  operator wefft_array*() const { return array_; }

  std::vector<double> numbers(int local) const {
    std::vector<double> block(get(wefft_layout_get_integer, layouts_[local], "bytes") / sizeof(double));
    ok(wefft_array_copy_to_host(array_, local, block.data(), block.size() * sizeof(double)));
    return block;
  }

  void write(const Field& field) {
    for (int local = 0; local < std::ssize(layouts_); ++local) {
      std::vector<double> block(numbers(local).size(), std::nan(""));
      for_each_point(layouts_[local], [&, parts = parts()](std::int64_t element, std::int64_t place) {
        block[parts * element] = static_cast<double>(field.values[place].real());
        if (parts == 2) block[2 * element + 1] = static_cast<double>(field.values[place].imag());
      });
      ok(wefft_array_copy_from_host(array_, local, block.data(), block.size() * sizeof(double)));
    }
  }

  testing::AssertionResult holds(const Field& field) const {
    long double errors = 0, squares = 0;
    for (const Exact& value : field.values) squares += std::norm(value);
    for (int local = 0; local < std::ssize(layouts_); ++local) {
      const std::vector<double> block = numbers(local);
      for_each_point(layouts_[local], [&, parts = parts()](std::int64_t element, std::int64_t place) {
        errors +=
            std::norm(Exact(block[parts * element], parts == 2 ? block[2 * element + 1] : 0) - field.values[place]);
      });
    }
    const long double error = std::sqrt(errors / squares);
    return testing::AssertionResult(error <= 5e-15) << "the relative error is " << error;
  }

 private:
  int parts() const { return get(wefft_layout_get_integer, layouts_.front(), "is_complex") == 1 ? 2 : 1; }

  CArray array_;
  std::vector<CLayout> layouts_;
};

}  // namespace wefft::test
