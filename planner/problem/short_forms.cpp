#include "planner/problem/short_forms.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "planner/problem/names.hpp"

namespace wefft {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Returns the numbers of "2x4", or none if the text has another form.
template <class Number>
std::vector<Number> between_crosses(std::string_view text, std::string_view what) {
  std::vector<Number> numbers;
  for (std::string_view part : split(text, 'x')) {
    if (!is_digits(part)) return {};
    numbers.push_back(parse_number<Number>(part, what));
  }
  return numbers;
}

template <class Item, class Parse>
std::vector<Item> between_commas(std::string_view text, const Parse& parse) {
  std::vector<Item> items;
  for (std::string_view part : split(text, ',')) items.push_back(parse(part));
  return items;
}

}  // namespace

template <class Number>
Number parse_number(std::string_view text, std::string_view what) {
  if (!is_digits(text)) fail<BadRequest>("{} is '{}'; it must be a whole number, and not negative", what, text);
  Number value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    fail<BadRequest>("{} is {}, which is too large; numbers here end at {}", what, text,
                     std::numeric_limits<Number>::max());
  }
  return value;
}
template int parse_number(std::string_view, std::string_view);
template Index parse_number(std::string_view, std::string_view);

Extents parse_shape(std::string_view text) {
  Extents lengths = between_crosses<Index>(text, "an axis's length");
  if (lengths.empty()) fail<BadRequest>("'{}' is not a shape; join positive lengths with 'x', as in 64x48x32", text);
  return lengths;
}

Kinds parse_kinds(std::string_view text) {
  if (text == "c2r") throw BadRequest("there is no kind c2r; it is the backward transform of r2c");
  return between_commas<Kind>(text, parse_name<Kind>);
}

Decomposition parse_decomposition(std::string_view text) {
  for (int scheme = 0; scheme < count(kSchemeWords); ++scheme) {
    if (text == kSchemeWords[scheme]) return static_cast<Scheme>(scheme);
  }
  std::vector<int> grid = between_crosses<int>(text, "a side of the process grid");
  if (grid.empty()) {
    fail<BadRequest>("unknown decomposition '{}'; choose one of auto, slab, pencil, or a grid such as 2x4", text);
  }
  return grid;
}

PadFactors parse_factors(std::string_view text) {
  return between_commas<double>(text, [&](std::string_view part) {
    double factor = 0;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), factor);
    if (error != std::errc() || end != part.data() + part.size() || !std::isfinite(factor)) {
      fail<BadRequest>("'{}' is not a padding; give one factor, as in 1.5, or one for each axis, as in 1.5,1.5,1",
                       text);
    }
    return factor;
  });
}

Extents parse_layers(std::string_view text) {
  return between_commas<Index>(text, [&](std::string_view part) {
    if (!is_digits(part)) {
      fail<BadRequest>("'{}' is not a number of layers; give one, as in 2, or one for each axis, as in 2,2,0", text);
    }
    return parse_number<Index>(part, "a number of layers");
  });
}

AxisOrder parse_order(std::string_view text) {
  if (text == "c" || text == "C") return c_order;
  if (text == "fortran" || text == "Fortran" || text == "F") return fortran_order;
  return between_commas<int>(text, [&](std::string_view part) {
    if (!is_digits(part)) {
      fail<BadRequest>("unknown order '{}'; choose c, fortran, or the axes from slowest to fastest, as in 2,0,1", text);
    }
    return parse_number<int>(part, "an axis");
  });
}

std::vector<bool> parse_truths(std::string_view text) {
  return between_commas<bool>(text, [&](std::string_view part) {
    if (part == "true" || part == "1") return true;
    if (part == "false" || part == "0") return false;
    fail<BadRequest>("'{}' is not true or false; give one word, or one for each axis, as in true,true,false", text);
  });
}

std::int64_t parse_bytes(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string unit(end, text.end());
  std::erase(unit, ' ');
  for (char& letter : unit) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  // K and KiB are powers of 1024, and KB is a power of 1000.
  const std::size_t power = unit.find_first_of("kmgt") == 0 ? std::string_view("kmgt").find(unit.front()) + 1 : 0;
  const std::string suffix = unit.substr(power > 0 ? 1 : 0);
  const bool is_known = suffix.empty() || suffix == "b" || (suffix == "ib" && power > 0);
  const double bytes = number * std::pow(suffix == "b" ? 1000 : 1024, power);
  if (error != std::errc() || !is_known || !(bytes >= 0 && bytes < 0x1p62))
    fail<BadRequest>("'{}' is no size; write it as in 2GiB, 1.5GB or 1048576", text);
  return static_cast<std::int64_t>(bytes);
}

}  // namespace wefft
