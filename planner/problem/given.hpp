// The value that a program gives to a key: text, integers or reals.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "planner/problem/names.hpp"

namespace wefft {

/// Each accessor throws `BadRequest` if the value has another form. Integers serve as reals.
class Given {
 public:
  using Value = std::variant<std::string_view, std::span<const std::int64_t>, std::span<const double>>;

  explicit Given(Value value) : value_(value) {}

  bool is_text() const { return value_.index() == 0; }
  std::string text() const {
    if (!is_text()) refuse("text");
    return std::string(std::get<std::string_view>(value_));
  }
  template <class Enum>
  Enum word() const {
    return parse_name<Enum>(text());
  }

  template <class Number = std::int64_t>
  std::vector<Number> integers() const {
    const auto* wide = std::get_if<std::span<const std::int64_t>>(&value_);
    if (wide == nullptr) refuse("integers");
    for (std::int64_t number : *wide) {
      if (std::in_range<Number>(number)) continue;
      fail<BadRequest>("{} is outside its range, {} to {}", number, std::numeric_limits<Number>::min(),
                       std::numeric_limits<Number>::max());
    }
    return {wide->begin(), wide->end()};
  }
  template <class Number = std::int64_t>
  Number integer() const {
    return exactly(1, integers<Number>()).front();
  }

  std::vector<bool> flags() const {
    const std::vector<std::int64_t> numbers = integers();
    for (std::int64_t number : numbers) {
      if (number != 0 && number != 1) fail<BadRequest>("it takes 0 or 1, and was given {}", number);
    }
    return {numbers.begin(), numbers.end()};
  }
  bool flag() const { return exactly(1, flags()).front(); }

  std::vector<double> reals() const {
    if (is_text()) refuse("numbers");
    if (const auto* numbers = std::get_if<std::span<const double>>(&value_)) return {numbers->begin(), numbers->end()};
    const std::vector<std::int64_t> whole = integers();
    return {whole.begin(), whole.end()};
  }
  std::vector<double> reals(int count) const { return exactly(count, reals()); }
  double real() const { return reals(1).front(); }

 private:
  template <class List>
  static List exactly(int count, List list) {
    if (std::ssize(list) != count) fail<BadRequest>("it takes {} number(s), and was given {}", count, list.size());
    return list;
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    constexpr std::array kForms{"text", "integers", "reals"};
    fail<BadRequest>("it takes {}, and was given {}", expected, kForms[value_.index()]);
  }

  Value value_;
};

}  // namespace wefft
