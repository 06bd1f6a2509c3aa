#include "planner/choices_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "planner/json_text.hpp"
#include "planner/names.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

// A part of the choices, and its path for messages.
struct Node {
  const Json& json;
  std::string path;

  void expect(bool holds, std::string_view wanted) const {
    if (!holds)
      fail<BadRequest>("{} is {}; it must be {}", path, json.is_structured() ? json.type_name() : json.dump(), wanted);
  }

  int integer() const {
    expect(json.is_number_unsigned() && json.get<std::uint64_t>() <= std::numeric_limits<int>::max(), "a whole number");
    return json.get<int>();
  }

  bool boolean() const {
    expect(json.is_boolean(), "true or false");
    return json.get<bool>();
  }

  template <class Enum>
  Enum word() const {
    expect(json.is_string(), fmt::format("one of {}", fmt::join(Names<Enum>::words, ", ")));
    return parse_name<Enum>(json.get<std::string>());
  }

  std::vector<Node> items() const {
    expect(json.is_array(), "a list");
    std::vector<Node> nodes;
    for (const Json& item : json) nodes.push_back({item, fmt::format("{}[{}]", path, nodes.size())});
    return nodes;
  }

  std::vector<int> integers() const {
    std::vector<int> numbers;
    for (const Node& item : items()) numbers.push_back(item.integer());
    return numbers;
  }

  // Any keys if `valid` is empty.
  std::vector<std::pair<std::string, Node>> members(const std::vector<std::string_view>& valid = {}) const {
    expect(json.is_object(), "an object");
    std::vector<std::pair<std::string, Node>> nodes;
    for (const auto& member : json.items()) {
      if (!valid.empty() && std::find(valid.begin(), valid.end(), member.key()) == valid.end()) {
        fail<BadRequest>("{} has the unknown key '{}'; the keys are {}", path, member.key(), fmt::join(valid, ", "));
      }
      nodes.emplace_back(member.key(), Node{member.value(), path + "." + member.key()});
    }
    return nodes;
  }
};

Tile parse_tile(const Node& node) {
  Tile tile;
  for (const auto& [key, member] :
       node.members({"radices", "threads_per_line", "lines", "vector_width", "resident_blocks", "padded"})) {
    if (key == "radices") tile.radices = member.integers();
    if (key == "threads_per_line") tile.threads_per_line = member.integer();
    if (key == "lines") tile.lines = member.integer();
    if (key == "vector_width") tile.vector_width = member.integer();
    if (key == "resident_blocks") tile.resident_blocks = member.integer();
    if (key == "padded") tile.padded = member.boolean();
  }
  return tile;
}

}  // namespace

std::string to_json(const Choices& choices) {
  Json json{{"grid", choices.grid},
            {"transport", name_of(choices.transport)},
            {"engines", Json::array()},
            {"orders", choices.orders},
            {"tiles", Json::object()}};
  for (Engine engine : choices.engines) json["engines"].push_back(name_of(engine));
  if (choices.row_alignment) json["row_alignment"] = *choices.row_alignment;
  if (choices.plane_lead) json["plane_lead"] = *choices.plane_lead;
  for (const auto& [key, tile] : choices.tiles) {
    json["tiles"][key] = {
        {"radices", tile.radices},           {"threads_per_line", tile.threads_per_line}, {"lines", tile.lines},
        {"vector_width", tile.vector_width}, {"resident_blocks", tile.resident_blocks},   {"padded", tile.padded}};
  }
  return json.dump();
}

Choices parse_choices(std::string_view text) {
  Choices choices;
  if (text.empty()) return choices;
  const Json json = parse_json(text, "choices");
  for (const auto& [key, member] : Node{json, "choices"}.members(
           {"grid", "transport", "engines", "orders", "row_alignment", "plane_lead", "tiles"})) {
    if (key == "grid") choices.grid = member.integers();
    if (key == "transport") choices.transport = member.word<Transport>();
    if (key == "row_alignment") choices.row_alignment = member.integer();
    if (key == "plane_lead") choices.plane_lead = member.integer();
    if (key == "engines") {
      for (const Node& item : member.items()) choices.engines.push_back(item.word<Engine>());
    }
    if (key == "orders") {
      for (const Node& item : member.items()) choices.orders.push_back(item.integers());
    }
    if (key == "tiles") {
      for (const auto& [name, tile] : member.members()) choices.tiles[name] = parse_tile(tile);
    }
  }
  return choices;
}

}  // namespace wefft
