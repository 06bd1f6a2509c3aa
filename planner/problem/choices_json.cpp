#include "planner/problem/choices_json.hpp"

#include "planner/base/json_text.hpp"
#include "planner/problem/json_node.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

Tile parse_tile(const JsonNode& node) {
  Tile tile;
  for (const auto& [key, member] :
       node.members({"radices", "threads_per_line", "lines", "vector_width", "resident_blocks", "padded", "fields",
                     "blocks", "prefetch", "looped"})) {
    if (key == "radices") tile.radices = member.integers();
    if (key == "threads_per_line") tile.threads_per_line = member.integer();
    if (key == "lines") tile.lines = member.integer();
    if (key == "vector_width") tile.vector_width = member.integer();
    if (key == "resident_blocks") tile.resident_blocks = member.integer();
    if (key == "padded") tile.padded = member.boolean();
    if (key == "fields") tile.fields = member.integer();
    if (key == "blocks") tile.blocks = member.integer();
    if (key == "prefetch") tile.prefetch = member.integer();
    if (key == "looped") tile.looped = member.boolean();
  }
  return tile;
}

Factoring parse_factoring(const JsonNode& node) {
  Factoring factoring;
  for (const JsonNode& kernel : node.items()) {
    kernel.expect(kernel.json.is_array() && !kernel.json.empty(), "a list of one kernel's factors");
    factoring.emplace_back();
    for (const JsonNode& factor : kernel.items()) {
      factor.expect(factor.json.is_array() && factor.json.size() == 2, "an axis and a length, as in [2, 256]");
      factoring.back().push_back({factor.integers()[0], factor.integers()[1]});
    }
  }
  return factoring;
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
  if (choices.chunks) json["chunks"] = *choices.chunks;
  if (choices.fusion) json["fusion"] = *choices.fusion;
  if (choices.slices) json["slices"] = *choices.slices;
  if (choices.ring) json["ring"] = *choices.ring;
  if (choices.hoist) json["hoist"] = *choices.hoist;
  if (choices.reversal) json["reversal"] = *choices.reversal;
  if (choices.workspace_limit) json["workspace_limit"] = *choices.workspace_limit;
  for (const auto& [key, tile] : choices.tiles) {
    json["tiles"][key] = {
        {"radices", tile.radices},           {"threads_per_line", tile.threads_per_line}, {"lines", tile.lines},
        {"vector_width", tile.vector_width}, {"resident_blocks", tile.resident_blocks},   {"padded", tile.padded}};
    if (tile.fields != 1) json["tiles"][key]["fields"] = tile.fields;
    if (tile.blocks != 1) json["tiles"][key]["blocks"] = tile.blocks;
    if (tile.prefetch != 0) json["tiles"][key]["prefetch"] = tile.prefetch;
    if (tile.looped) json["tiles"][key]["looped"] = true;
  }
  for (const auto& [key, factoring] : choices.factors) {
    Json& kernels = json["factors"][key] = Json::array();
    for (const std::vector<AxisFactor>& kernel : factoring) {
      kernels.push_back(Json::array());
      for (const AxisFactor& factor : kernel) kernels.back().push_back({factor.axis, factor.length});
    }
  }
  return json.dump();
}

Choices parse_choices(std::string_view text) {
  Choices choices;
  if (text.empty()) return choices;
  const Json json = parse_json(text, "choices");
  for (const auto& [key, member] : JsonNode{json, "choices"}.members(
           {"grid", "transport", "engines", "orders", "row_alignment", "plane_lead", "factors", "tiles", "chunks",
            "fusion", "slices", "ring", "hoist", "reversal", "workspace_limit"})) {
    if (key == "grid") choices.grid = member.integers();
    if (key == "transport") choices.transport = member.word<Transport>();
    if (key == "row_alignment") choices.row_alignment = member.integer();
    if (key == "plane_lead") choices.plane_lead = member.integer();
    if (key == "chunks") choices.chunks = member.integer();
    if (key == "fusion") choices.fusion = member.boolean();
    if (key == "slices") choices.slices = member.integer();
    if (key == "ring") choices.ring = member.integer();
    if (key == "hoist") choices.hoist = member.boolean();
    if (key == "reversal") choices.reversal = member.boolean();
    if (key == "workspace_limit") choices.workspace_limit = member.integer<Index>();
    if (key == "engines") {
      for (const JsonNode& item : member.items()) choices.engines.push_back(item.word<Engine>());
    }
    if (key == "orders") {
      for (const JsonNode& item : member.items()) choices.orders.push_back(item.integers());
    }
    if (key == "factors") {
      for (const auto& [name, kernels] : member.members()) choices.factors[name] = parse_factoring(kernels);
    }
    if (key == "tiles") {
      for (const auto& [name, tile] : member.members()) choices.tiles[name] = parse_tile(tile);
    }
  }
  return choices;
}

}  // namespace wefft
