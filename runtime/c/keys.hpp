// The values that setters take and getters give by key. A new member is a new key, and leaves the ABI alone.
#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "planner/problem/names.hpp"
#include "runtime/c/boundary.hpp"

namespace wefft::c {

/// What a setter was given. Each reader throws `BadRequest` if that is something else. Integers serve as reals.
class Given {
 public:
  explicit Given(const char* text) : value_(text_of(text, "value")) {}
  Given(int count, const std::int64_t* values) : value_(list_of(count, values, "values")) {}
  Given(int count, const double* values) : value_(list_of(count, values, "values")) {}

  bool is_text() const { return value_.index() == 0; }
  std::string text() const;
  template <class Enum>
  Enum word() const {
    return parse_name<Enum>(text());
  }

  template <class Number = std::int64_t>
  std::vector<Number> integers() const {
    std::vector<Number> numbers;
    for (std::int64_t number : wide_integers()) {
      if (!std::in_range<Number>(number)) {
        fail<BadRequest>("{} is outside its range, {} to {}", number, std::numeric_limits<Number>::min(),
                         std::numeric_limits<Number>::max());
      }
      numbers.push_back(static_cast<Number>(number));
    }
    return numbers;
  }
  template <class Number = std::int64_t>
  Number integer() const {
    return exactly(1, integers<Number>()).front();
  }

  std::vector<bool> flags() const;
  bool flag() const { return exactly(1, flags()).front(); }

  std::vector<double> reals() const;
  std::vector<double> reals(int count) const { return exactly(count, reals()); }
  double real() const { return reals(1).front(); }

 private:
  template <class List>
  static List exactly(int count, List list) {
    if (std::ssize(list) != count) fail<BadRequest>("it takes {} number(s), and was given {}", count, list.size());
    return list;
  }
  std::span<const std::int64_t> wide_integers() const;
  [[noreturn]] void refuse(std::string_view expected) const;

  std::variant<std::string_view, std::span<const std::int64_t>, std::span<const double>> value_;
};

/// Of the entries, which have a `name`. `what` is a singular noun, for the message that lists them.
template <class Entries>
const auto& named(const Entries& entries, std::string_view name, std::string_view what) {
  std::string names;
  for (const auto& entry : entries) {
    if (entry.name == name) return entry;
  }
  for (const auto& entry : entries) names += (names.empty() ? "" : ", ") + std::string(entry.name);
  fail<BadRequest>("unknown {} '{:.60}'; choose one of {}", what, name, names);
}

/// Returns the key's entry, whose `set` is a function of the target and the value.
template <class Entries, class Target>
const auto& set_key(const Entries& entries, Target& target, const char* key, const Given& value) {
  const auto& entry = named(entries, text_of(key, "key"), "key");
  try {
    entry.set(target, value);
  } catch (const BadRequest& error) {
    fail<BadRequest>("key '{}': {}", key, error.what());
  }
  return entry;
}

using Answer = std::variant<std::string, std::int64_t, std::vector<std::int64_t>>;

template <class Handle>
struct Getter {
  std::string_view name;
  Answer (*get)(const Handle& handle);
};

template <class Number>
Answer number(Number value) {
  return static_cast<std::int64_t>(value);
}

/// Each throws `BadRequest` if the answer has another form, or no room.
void deliver(Answer answer, std::string_view key, const char** text);
void deliver(const Answer& answer, std::string_view key, std::int64_t* value);
void deliver(const Answer& answer, std::string_view key, std::int64_t capacity, std::int64_t* values);

/// `what` names the handle, and `place` is that of a `deliver`.
template <class Getters, class Handle, class... Place>
wefft_status get_key(const char* function, const Getters& getters, const Handle* handle, std::string_view what,
                     const char* key, Place... place) noexcept {
  return guarded(function, [&] {
    const Handle& own = required(handle, what);
    const auto& getter = named(getters, text_of(key, "key"), "key");
    deliver(getter.get(own), getter.name, place...);
  });
}

}  // namespace wefft::c
