// Written as text: for a rank with thousands of peers, building a JSON tree takes several times as long as planning.
// Every string here is made of wefft's own words and numbers, so none needs escaping.
#include "planner/program_json.hpp"

#include <fmt/format.h>

#include "planner/choices_json.hpp"
#include "planner/cost.hpp"
#include "planner/names.hpp"

namespace wefft {
namespace {

template <class Item, class Write>
std::string list(const std::vector<Item>& items, Write write) {
  std::string text = "[";
  for (const Item& item : items) text.append(text.size() == 1 ? "" : ",").append(write(item));
  return text + "]";
}

auto axes_of(const Extents& numbers) { return fmt::join(numbers.begin() + 1, numbers.end(), ","); }

std::string box_members(const Box& box) {
  return fmt::format(R"("lower":[{}],"extent":[{}])", axes_of(box.lower), axes_of(box.extent));
}

std::string piece_members(const Piece& piece) {
  return fmt::format(R"({},"rank":{},"value":{},"offset":{},"batch_stride":{},"strides":[{}])", box_members(piece.box),
                     piece.rank, piece.value, piece.offset, piece.strides[0], axes_of(piece.strides));
}

std::string piece_json(const Piece& piece) { return fmt::format("{{{}}}", piece_members(piece)); }

std::string message_json(const Message& message) {
  return fmt::format(R"({{"peer":{},{}}})", message.peer, piece_members(message.piece));
}

std::string node_json(const BodyNode& node) {
  if (const auto* scale = std::get_if<Scale>(&node))
    return fmt::format(R"({{"node":"scale","factor":{}}})", scale->factor);
  if (const auto* transform = std::get_if<Transform>(&node)) {
    return fmt::format(R"({{"node":"transform","axis":{},"length":{},"real":{}}})", transform->dim - 1,
                       transform->length, transform->is_real);
  }
  return R"({"node":"symmetrize"})";
}

std::string sweep_members(const Map& load, const Body& body, const Map& store) {
  return fmt::format(R"("load":{},"body":{},"store":{})", list(load, piece_json), list(body, node_json),
                     list(store, piece_json));
}

std::string work_members(const Step& step) {
  if (const auto* kernel = std::get_if<KernelStep>(&step.work)) {
    return fmt::format(R"("kind":"kernel","sweeps":{})", list(kernel->sweeps, [](const Sweep& sweep) {
                         return fmt::format("{{{}}}", sweep_members(sweep.load, sweep.body, sweep.store));
                       }));
  }
  if (const auto* library = std::get_if<LibraryStep>(&step.work)) {
    const Body body(library->transforms.begin(), library->transforms.end());
    return fmt::format(R"("kind":"library","calls":{},{})", library->loop.count,
                       sweep_members(library->load, body, library->store));
  }
  const auto& exchange = std::get<ExchangeStep>(step.work);
  return fmt::format(R"("kind":"exchange","sends":{},"receives":{})", list(exchange.sends, message_json),
                     list(exchange.receives, message_json));
}

std::string step_json(const Step& step) {
  const auto dependency = [](const Dependency& after) {
    return fmt::format(R"({{"rank":{},"step":{}}})", after.rank, after.step);
  };
  return fmt::format(R"({{"label":"{}","after":{},{}}})", step.label, list(step.after, dependency), work_members(step));
}

std::string value_json(const Value& value) {
  constexpr std::array kBuffers{"source", "target", "workspace"};
  return fmt::format(R"({{"name":"{}","complex":{},"box":{{{}}},"bytes":{},"buffer":"{}","byte_offset":{}}})",
                     value.name, value.element.is_complex, box_members(value.box), value.size * value.element.bytes(),
                     kBuffers[static_cast<int>(value.buffer)], value.byte_offset);
}

}  // namespace

std::string to_json(const Blueprint& blueprint, const Program& program) {
  const Cost cost = cost_of(program);
  const bool forward = program.direction == Direction::forward;
  std::string text = fmt::format(R"({{"direction":"{}","rank":{},"ranks":{},)", name_of(program.direction),
                                 program.rank, program.ranks);
  text += fmt::format(R"("sweeps":{},"exchanges":{},"memory_bytes":{},"sent_bytes":{},)", cost.sweeps, cost.exchanges,
                      cost.memory_bytes, cost.sent_bytes);
  text += fmt::format(R"("workspace_bytes":{},"largest_block_bytes":{},)", program.workspace_bytes,
                      program.largest_block_bytes);
  text += fmt::format(R"("input_box":{{{}}},"output_box":{{{}}},)",
                      box_members((forward ? program.values.front() : program.values.back()).box),
                      box_members((forward ? program.values.back() : program.values.front()).box));
  text += fmt::format(R"("choices":{},"notes":{},)", to_json(blueprint.choices),
                      list(blueprint.notes, [](const std::string& note) { return fmt::format(R"("{}")", note); }));
  return text +
         fmt::format(R"("values":{},"steps":{}}})", list(program.values, value_json), list(program.steps, step_json)) +
         "\n";
}

}  // namespace wefft
