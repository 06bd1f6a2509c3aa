// Reading a parsed JSON document, with messages that give the place of a mistake and what would be right.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "planner/problem/names.hpp"

namespace wefft {

/// A part of a document, and its path. The accessors throw `BadRequest`.
struct JsonNode {
  const nlohmann::json& json;
  std::string path;

  void expect(bool holds, std::string_view wanted) const {
    if (!holds)
      fail<BadRequest>("{} is {}; it must be {}", path, json.is_structured() ? json.type_name() : json.dump(), wanted);
  }

  template <class Number = int>
  Number integer() const {
    expect(json.is_number_unsigned() && json.get<std::uint64_t>() <= std::numeric_limits<Number>::max(),
           "a whole number");
    return json.get<Number>();
  }

  bool boolean() const {
    expect(json.is_boolean(), "true or false");
    return json.get<bool>();
  }

  template <class Enum>
  Enum word() const {
    expect(json.is_string(), fmt::format("one of {}", fmt::join(vocabulary_of(Enum{}).words, ", ")));
    return parse_name<Enum>(json.get<std::string>());
  }

  std::vector<JsonNode> items() const {
    expect(json.is_array(), "a list");
    std::vector<JsonNode> nodes;
    for (const nlohmann::json& item : json) nodes.push_back({item, fmt::format("{}[{}]", path, nodes.size())});
    return nodes;
  }

  std::vector<int> integers() const {
    std::vector<int> numbers;
    for (const JsonNode& item : items()) numbers.push_back(item.integer());
    return numbers;
  }

  /// Any keys if `valid` is empty.
  std::vector<std::pair<std::string, JsonNode>> members(const std::vector<std::string_view>& valid = {}) const {
    expect(json.is_object(), "an object");
    std::vector<std::pair<std::string, JsonNode>> nodes;
    for (const auto& member : json.items()) {
      if (!valid.empty() && std::find(valid.begin(), valid.end(), member.key()) == valid.end()) {
        fail<BadRequest>("{} has the unknown key '{}'; the keys are {}", path, member.key(), fmt::join(valid, ", "));
      }
      nodes.emplace_back(member.key(), JsonNode{member.value(), path + "." + member.key()});
    }
    return nodes;
  }
};

}  // namespace wefft
