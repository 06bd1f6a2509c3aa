#include "planner/program_json.hpp"

#include <nlohmann/json.hpp>

#include "planner/choices_json.hpp"
#include "planner/cost.hpp"
#include "planner/names.hpp"

namespace wefft {
namespace {

using Json = nlohmann::json;

Json box_json(const Box& with_batch) {
  const Box box = without_batch(with_batch);
  return {{"lower", box.lower}, {"extent", box.extent}};
}

Json piece_json(const Piece& piece) {
  Json json = box_json(piece.box);
  json["rank"] = piece.rank;
  json["value"] = piece.value;
  json["offset"] = piece.offset;
  json["batch_stride"] = piece.strides[0];
  json["strides"] = Extents(piece.strides.begin() + 1, piece.strides.end());
  return json;
}

Json map_json(const Map& map) {
  Json json = Json::array();
  for (const Piece& piece : map) json.push_back(piece_json(piece));
  return json;
}

Json messages_json(const std::vector<Message>& messages) {
  Json json = Json::array();
  for (const Message& message : messages) json.emplace_back(piece_json(message.piece))["peer"] = message.peer;
  return json;
}

Json node_json(const BodyNode& node) {
  if (const auto* scale = std::get_if<Scale>(&node)) return {{"node", "scale"}, {"factor", scale->factor}};
  if (const auto* transform = std::get_if<Transform>(&node)) {
    return {{"node", "transform"},
            {"axis", transform->dim - 1},
            {"length", transform->length},
            {"real", transform->is_real}};
  }
  return {{"node", "symmetrize"}};
}

Json sweep_json(const Map& load, const Body& body, const Map& store) {
  Json json{{"body", Json::array()}};
  json["load"] = map_json(load);
  json["store"] = map_json(store);
  for (const BodyNode& node : body) json["body"].push_back(node_json(node));
  return json;
}

Json step_json(const Step& step) {
  Json json{{"label", step.label}, {"after", Json::array()}};
  for (const Dependency& after : step.after) json["after"].push_back({{"rank", after.rank}, {"step", after.step}});
  if (const auto* kernel = std::get_if<KernelStep>(&step.work)) {
    json["kind"] = "kernel";
    for (const Sweep& sweep : kernel->sweeps) json["sweeps"].push_back(sweep_json(sweep.load, sweep.body, sweep.store));
  } else if (const auto* library = std::get_if<LibraryStep>(&step.work)) {
    json.update(
        sweep_json(library->load, Body(library->transforms.begin(), library->transforms.end()), library->store));
    json["kind"] = "library";
    json["calls"] = library->loop.count;
  } else {
    const auto& exchange = std::get<ExchangeStep>(step.work);
    json["kind"] = "exchange";
    json["sends"] = messages_json(exchange.sends);
    json["receives"] = messages_json(exchange.receives);
  }
  return json;
}

}  // namespace

std::string to_json(const Blueprint& blueprint, const Program& program) {
  constexpr std::array kBuffers{"source", "target", "workspace"};
  const Cost cost = cost_of(program);
  const bool forward = program.direction == Direction::forward;
  Json json{{"direction", name_of(program.direction)},
            {"rank", program.rank},
            {"ranks", program.ranks},
            {"sweeps", cost.sweeps},
            {"exchanges", cost.exchanges},
            {"memory_bytes", cost.memory_bytes},
            {"sent_bytes", cost.sent_bytes},
            {"workspace_bytes", program.workspace_bytes},
            {"largest_block_bytes", program.largest_block_bytes},
            {"input_box", box_json((forward ? program.values.front() : program.values.back()).box)},
            {"output_box", box_json((forward ? program.values.back() : program.values.front()).box)},
            {"choices", Json::parse(to_json(blueprint.choices))},
            {"notes", blueprint.notes}};
  for (const Value& value : program.values) {
    json["values"].push_back({{"name", value.name},
                              {"complex", value.element.is_complex},
                              {"box", box_json(value.box)},
                              {"bytes", value.size * value.element.bytes()},
                              {"buffer", kBuffers[static_cast<int>(value.buffer)]},
                              {"byte_offset", value.byte_offset}});
  }
  for (const Step& step : program.steps) json["steps"].push_back(step_json(step));
  return json.dump() + "\n";
}

}  // namespace wefft
