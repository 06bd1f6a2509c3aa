// Moves real 3-D fields between a plan's arrays and the host, by global index.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "driver.hpp"

namespace example {

/// Calls `visit(element, i, j, k)` for each point of a rank's block.
template <class Visit>
void for_each_point(const wefft::Layout& layout, const Visit& visit) {
  const std::vector<std::int64_t>& lower = layout.box().lower;
  const std::vector<std::int64_t>& extent = layout.box().extent;
  const std::vector<std::int64_t>& strides = layout.strides();
  for (int i = 0; i < extent[0]; ++i) {
    for (int j = 0; j < extent[1]; ++j) {
      for (int k = 0; k < extent[2]; ++k) {
        const std::int64_t element = layout.offset() + i * strides[0] + j * strides[1] + k * strides[2];
        visit(element, lower[0] + i, lower[1] + j, lower[2] + k);
      }
    }
  }
}

/// An input of `plan` with the values `value(i, j, k)`.
template <class Value>
wefft::Array<double> sampled_input(const wefft::Context& context, const wefft::Plan& plan, const Value& value) {
  auto input = plan.make_input<double>();
  for (int local = 0; local < context.local_ranks(); ++local) {
    std::vector<double> host(input.size(local));
    for_each_point(plan.input_layout(context.first_rank() + local),
                   [&](std::int64_t element, auto... index) { host[element] = value(index...); });
    input.copy_from_host(host, local);
  }
  return input;
}

/// Calls `visit(value, i, j, k)` for each point of an output of `plan` that this process has.
template <class Visit>
void for_each_output(const wefft::Context& context, const wefft::Plan& plan, const wefft::Array<double>& output,
                     const Visit& visit) {
  for (int local = 0; local < context.local_ranks(); ++local) {
    const std::vector<double> host = output.to_host(local);
    for_each_point(plan.output_layout(context.first_rank() + local),
                   [&](std::int64_t element, auto... index) { visit(host[element], index...); });
  }
}

/// The norm of an output's difference from `exact(i, j, k)`, over the norm of that. Collective.
template <class Exact>
double relative_error(const wefft::Context& context, const wefft::Plan& plan, const wefft::Array<double>& output,
                      const Exact& exact) {
  std::array<double, 2> squares{};
  for_each_output(context, plan, output, [&](double value, auto... index) {
    squares[0] += std::pow(value - exact(index...), 2);
    squares[1] += std::pow(exact(index...), 2);
  });
  sum_over_processes(context, squares);
  return std::sqrt(squares[0] / squares[1]);
}

}  // namespace example
