// The short forms of flags, such as "64x48x32". A parser either throws `BadRequest` or gives a value within its rules.
#include <algorithm>
#include <cmath>

#include "planner/problem/short_forms.hpp"
#include "tests/fuzz/fuzzer.hpp"

void wefft::fuzz::try_input(std::string_view text) {
  const auto are_natural = [](const auto& numbers) {
    return !numbers.empty() && std::ranges::all_of(numbers, [](auto number) { return number >= 0; });
  };
  const auto items = static_cast<std::size_t>(std::ranges::count(text, ',')) + 1;
  unless_refused([&] { require(parse_number<int>(text, "it") >= 0); });
  unless_refused([&] { require(parse_number<std::int64_t>(text, "it") >= 0); });
  unless_refused([&] { require(parse_bytes(text) >= 0); });
  unless_refused([&] { require(are_natural(parse_shape(text))); });
  unless_refused([&] { require(are_natural(parse_layers(text))); });
  unless_refused([&] { require(parse_kinds(text).list.size() == items); });
  unless_refused([&] { require(parse_truths(text).size() == items); });
  unless_refused([&] {
    const Decomposition decomposition = parse_decomposition(text);
    require((decomposition.scheme == Scheme::grid) == are_natural(decomposition.grid));
  });
  unless_refused([&] {
    const AxisOrder order = parse_order(text);
    require(order.axes.empty() || are_natural(order.axes));
  });
  unless_refused([&] {
    const std::vector<double> factors = parse_factors(text).list;
    require(factors.size() == items && std::ranges::all_of(factors, [](double one) { return std::isfinite(one); }));
  });
}
