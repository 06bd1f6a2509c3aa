#include "planner/problem/problem_json.hpp"

#include <fmt/compile.h>

#include <nlohmann/json.hpp>

#include "planner/problem/names.hpp"
#include "wefft/json.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

// An object with the members that differ from their defaults.
struct Changes {
  Json json = Json::object();

  template <class Value>
  void add(const char* key, const Value& value, const Value& usual = {}) {
    if (value == usual) return;
    if constexpr (std::is_enum_v<Value>) {
      json[key] = name_of(value);
    } else {
      json[key] = value;
    }
  }

  template <class Item>
  void add(const char* key, const std::vector<Item>& list) {
    if (!list.empty()) json[key] = list;
  }
};

Json json_of(const Block& block) {
  Changes changes;
  if (!block.box.lower.empty() || !block.box.extent.empty())
    changes.json["box"] = {{"lower", block.box.lower}, {"extent", block.box.extent}};
  changes.add("strides", block.strides);
  changes.add("batch_stride", block.batch_stride);
  return changes.json;
}

Json json_of(const Storage& storage) {
  Changes changes;
  for (const Block& block : storage.blocks) changes.json["blocks"].push_back(json_of(block));
  changes.add("order", storage.order.named);
  changes.add("order", storage.order.axes);
  changes.add("interleaved", storage.interleaved);
  changes.add("ghosts", storage.ghosts);
  return changes.json;
}

Json json_of(const Sphere& sphere) {
  Changes changes;
  if (!sphere.wave_vectors.empty()) changes.json["wave_vectors"] = nullptr;
  changes.add("lattice", sphere.lattice);
  changes.add("cutoff", sphere.cutoff);
  changes.add("k_point", sphere.k_point);
  return changes.json;
}

Json json_of(const Halo& halo) {
  Changes changes;
  changes.add("periodic", halo.periodic, Halo().periodic);
  changes.add("corners", halo.corners, Halo().corners);
  changes.add("widths", halo.widths);
  return changes.json;
}

Json json_of(const Port& port) {
  Changes changes{{{"name", port.name}}};
  changes.add("role", port.role);
  changes.add("type", port.type);
  changes.add("count", port.count, 1);
  changes.add("axis", port.axis);
  if (port.value) changes.json["value"] = *port.value;
  changes.add("type_name", port.type_name);
  changes.add("bytes", port.bytes);
  return changes.json;
}

Json json_of(Direction direction) { return name_of(direction); }

Json json_of(const Operator& user) {
  Changes changes{{{"name", user.name}, {"body", user.body}}};
  changes.add("declarations", user.declarations);
  changes.add("inputs", user.inputs, 1);
  changes.add("outputs", user.outputs, 1);
  for (const Port& port : user.ports) changes.json["ports"].push_back(json_of(port));
  changes.add("space", user.space);
  if (user.line_axis) changes.json["line_axis"] = *user.line_axis;
  return changes.json;
}

// As text at once, since a tree of a million numbers takes ten times as long.
std::string text_of(const std::vector<std::vector<WaveVector>>& lists) {
  fmt::memory_buffer text;
  for (const std::vector<WaveVector>& list : lists) {
    text.append(std::string_view(text.size() == 0 ? "[" : ",["));
    for (const WaveVector& mode : list) {
      if (&mode != list.data()) text.push_back(',');
      fmt::format_to(fmt::appender(text), FMT_COMPILE("[{},{},{}]"), mode[0], mode[1], mode[2]);
    }
    text.push_back(']');
  }
  return "[" + fmt::to_string(text) + "]";
}

}  // namespace

Json json_without_lists(const Problem& problem) {
  Json kind_words = Json::array();
  for (Kind kind : problem.kind.list) kind_words.push_back(name_of(kind));
  const Decomposition& split_as = problem.decomposition;
  Changes changes{{
      {"shape", problem.shape},
      {"kind", kind_words},
      {"precision", name_of(problem.precision)},
      {"batch", problem.batch},
      {"norm", name_of(problem.norm)},
      {"decomposition", split_as.scheme == Scheme::grid
                            ? Json(split_as.grid)
                            : Json(kSchemeWords.at(static_cast<std::size_t>(split_as.scheme)))},
      {"output_distribution", name_of(problem.output_distribution)},
      {"whole_axis", problem.whole_axis ? Json(*problem.whole_axis) : Json()},
      {"in_place", problem.in_place},
      {"overwrite_source", problem.overwrite_source},
      {"wire", name_of(problem.wire)},
  }};
  changes.add("input", json_of(problem.input), Json::object());
  changes.add("output", json_of(problem.output), Json::object());
  changes.add("numbers", problem.numbers);
  changes.add("element_bytes", problem.element_bytes);
  changes.add("pad", problem.pad.list);
  changes.add("padded_shape", problem.padded_shape);
  changes.add("pad_in", problem.pad_in);
  changes.add("nyquist", problem.nyquist);
  if (problem.sphere) changes.json["sphere"] = json_of(*problem.sphere);
  if (problem.halo) changes.json["halo"] = json_of(*problem.halo);
  for (const PipelineStage& stage : problem.pipeline) {
    changes.json["pipeline"].push_back(std::visit([](const auto& held) { return json_of(held); }, stage));
  }
  return changes.json;
}

std::string to_json(const Problem& problem) {
  std::string text = json_without_lists(problem).dump();
  if (!problem.sphere || problem.sphere->wave_vectors.empty()) return text;
  const std::size_t place = text.find("null", text.rfind(R"("wave_vectors":)"));
  return text.replace(place, std::string_view("null").size(), text_of(problem.sphere->wave_vectors));
}

Problem problem_from_json(std::string_view text) { return parse_problem(text, "the problem"); }

std::string problem_to_json(const Problem& problem) { return to_json(problem); }

}  // namespace wefft
