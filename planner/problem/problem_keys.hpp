// The keys of a problem. Its JSON, the C interface, the command's flags and tuning sweeps all follow this one table.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

class Given;

/// How the command spells a key.
struct Flag {
  /// Null if the key has no flag.
  const char* name = nullptr;
  /// What --help shows for the flag's value. A switch has none.
  const char* value = nullptr;
  const char* help = nullptr;
  /// Whether the switch turns its key off.
  bool negates = false;
};

/// One member of `Object`. The functions throw `BadRequest` for a bad value, and then change nothing.
template <class Object>
struct Key {
  /// A dot leads into a part of the object, as in "input.order".
  std::string_view name;
  Flag flag;
  /// Whether the JSON has this key even where the member has its default.
  bool is_always_written;

  void (*read)(const nlohmann::json& value, Object& object) = nullptr;
  nlohmann::json (*write)(const Object& object) = nullptr;
  /// Takes the text after the flag.
  void (*parse)(const std::string& text, const Flag& flag, Object& object) = nullptr;
  /// Takes a value from C, or a switch's 0 or 1. It is null for a part, and for a list that grows entry by entry.
  void (*set)(const Given& value, Object& object) = nullptr;
};

template <class Object>
using Keys = std::span<const Key<Object>>;

/// A problem's keys come in the order of the command's --help.
Keys<Problem> problem_keys();
Keys<Operator> operator_keys();
Keys<Port> port_keys();

/// The names that one JSON object can have: those of the whole, or of the part with a `prefix` such as "input.".
template <class Object>
std::vector<std::string_view> names_of(Keys<Object> keys, std::string_view prefix = "") {
  std::vector<std::string_view> names;
  for (const Key<Object>& key : keys) {
    if (key.name.starts_with(prefix) && key.name.find('.', prefix.size()) == std::string_view::npos)
      names.push_back(key.name.substr(prefix.size()));
  }
  return names;
}

}  // namespace wefft
