// Setting and getting values by key. A new member is a new key, and so leaves the ABI alone.
#pragma once

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "planner/problem/given.hpp"
#include "runtime/c/boundary.hpp"

namespace wefft::c {

inline Given given_of(const char* text) { return Given(text_of(text, "value")); }

template <class Number>
Given given_of(int count, const Number* values) {
  return Given(list_of(count, values, "values"));
}

/// Finds the entry with this `name`. `what` is a singular noun for an entry, which the error uses.
template <class Entries>
const auto& named(const Entries& entries, std::string_view name, std::string_view what) {
  std::string names;
  for (const auto& entry : entries) {
    if (entry.name == name) return entry;
  }
  for (const auto& entry : entries) names += (names.empty() ? "" : ", ") + std::string(entry.name);
  fail<BadRequest>("unknown {} '{:.60}'; choose one of {}", what, name, names);
}

/// Calls `set(target, value)` of the key's entry, and returns that entry.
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

/// Stores the answer where the caller wants it. Throws `BadRequest` if it has another form, or does not fit.
void deliver(Answer answer, std::string_view key, const char** text);
void deliver(const Answer& answer, std::string_view key, std::int64_t* value);
void deliver(const Answer& answer, std::string_view key, std::int64_t capacity, std::int64_t* values);

/// `what` names the handle in errors, and `place` stands for the last arguments of a `deliver`.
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
