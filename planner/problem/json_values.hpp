// Reads the values of a problem from JSON that people typed, and reads and writes an object by its table of keys.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "planner/problem/names.hpp"
#include "planner/problem/problem_keys.hpp"
#include "planner/problem/short_forms.hpp"

namespace wefft::json_values {

using Json = nlohmann::json;

/// An error at a place in the document. Its path is built while the stack unwinds, so a sound list pays for no paths.
struct Mistake : BadRequest {
  Mistake(const std::string& message, std::string place) : BadRequest(message), path(std::move(place)) {}
  std::string path;
};

/// Calls `read`, and puts `step` before the path of what it refuses.
template <class Step, class Read>
void descend(fmt::format_string<const Step&> form, const Step& step, const Read& read) {
  try {
    read();
  } catch (const Mistake& deeper) {
    throw Mistake(deeper.what(), fmt::format(form, step) + deeper.path);
  } catch (const BadRequest& error) {
    throw Mistake(error.what(), fmt::format(form, step));
  }
}

[[noreturn]] inline void refuse(const Json& value, std::string_view expected) {
  constexpr std::size_t kLongestValue = 60;
  const std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true);
  fail<BadRequest>("expected {}, but found {}{}", expected, text.substr(0, kLongestValue),
                   text.size() > kLongestValue ? "..." : "");
}

inline bool truth(const Json& value) {
  if (!value.is_boolean()) refuse(value, "true or false");
  return value.get<bool>();
}

template <class Number>
Number number(const Json& value) {
  if (!value.is_number_integer()) refuse(value, "a whole number");
  return parse_number<Number>(value.dump(), "the value");
}

template <class Number>
Number signed_number(const Json& value) {
  if (!value.is_number_integer()) refuse(value, "a whole number");
  if (value.is_number_unsigned() ? !std::in_range<Number>(value.get<std::uint64_t>())
                                 : !std::in_range<Number>(value.get<std::int64_t>())) {
    fail<BadRequest>("{} is too large; numbers here end at {}", value.dump(), std::numeric_limits<Number>::max());
  }
  return value.get<Number>();
}

inline double real_number(const Json& value) {
  if (!value.is_number()) refuse(value, "a number");
  return value.get<double>();
}

inline std::string text(const Json& value) {
  if (!value.is_string()) refuse(value, "a string");
  return value.get<std::string>();
}

template <class Enum>
Enum word(const Json& value) {
  if (!value.is_string()) refuse(value, "one of " + Json(vocabulary_of(Enum{}).words).dump());
  return parse_name<Enum>(value.get<std::string>());
}

template <auto read>
auto list(const Json& value) {
  if (!value.is_array()) refuse(value, "a list");
  std::vector<decltype(read(value))> items(value.size());
  for (std::size_t i = 0; i < items.size(); ++i) descend("[{}]", i, [&] { items[i] = read(value[i]); });
  return items;
}

template <auto read>
auto triple(const Json& value) {
  std::array<decltype(read(value)), 3> items{};
  if (!value.is_array() || value.size() != items.size()) refuse(value, "a list of three");
  for (std::size_t i = 0; i < items.size(); ++i) descend("[{}]", i, [&] { items[i] = read(value[i]); });
  return items;
}

/// Reads a list, or the text that a flag would have.
template <auto read, auto parse>
auto list_or_text(const Json& value, std::string_view expected) -> decltype(parse("")) {
  if (value.is_string()) return parse(value.get<std::string>());
  if (!value.is_array() || value.empty()) refuse(value, expected);
  std::vector<decltype(read(value))> items;
  for (const Json& item : value) items.push_back(read(item));
  return items;
}

/// Reads one value for all axes, a list with one for each, or a flag's text.
template <auto read, auto parse>
auto per_axis(const Json& value) -> decltype(parse("")) {
  if (value.is_string()) return parse(value.get<std::string>());
  return value.is_array() ? list<read>(value) : std::vector{read(value)};
}

/// Replaces the members of `object` that `value` has. With a `prefix`, such as "input.", `value` is only that part.
template <class Object>
Object with_members(const Json& value, Keys<Object> keys, Object object = {}, const std::string& prefix = "") {
  const auto names = [&] { return fmt::to_string(fmt::join(names_of(keys, prefix), ", ")); };
  if (!value.is_object()) refuse(value, "an object with any of the keys " + names());
  std::set<std::string> seen;
  for (const auto& item : value.items()) {
    std::string name = item.key();
    std::ranges::replace(name, '-', '_');  // Flags are spelled with hyphens.
    const auto key = std::ranges::find(keys, prefix + name, &Key<Object>::name);
    if (key == keys.end() || name.find('.') != std::string::npos)
      fail<BadRequest>("has the unknown key '{:.60}'; the keys are {}", item.key(), names());
    if (!seen.insert(name).second) fail<BadRequest>("has the key '{}' twice; keep one", name);
    descend(".{}", item.key(), [&] { key->read(item.value(), object); });
  }
  return object;
}

/// Leaves out the members that have their defaults, unless their keys are always written.
template <class Object>
Json members_of(const Object& object, Keys<Object> keys) {
  const Object defaults{};
  Json json = Json::object();
  for (const Key<Object>& key : keys) {
    Json value = key.write(object);
    if (!key.is_always_written && value == key.write(defaults)) continue;
    const std::size_t dot = key.name.find('.');
    Json& member = json[std::string(key.name.substr(0, dot))];
    (dot == std::string_view::npos ? member : member[std::string(key.name.substr(dot + 1))]) = std::move(value);
  }
  return json;
}

}  // namespace wefft::json_values
