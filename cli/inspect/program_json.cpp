// The JSON is written straight into a string, since with thousands of peers a tree takes longer than the planning.
// Every string here is made of wefft's own words, identifiers and numbers, so none needs escaping.
#include "cli/inspect/program_json.hpp"

#include <fmt/ranges.h>

#include "planner/lower/folding.hpp"
#include "planner/model/cost.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

class JsonWriter {
 public:
  std::string write(const Blueprint& blueprint, const Program& program, std::string_view modelled) && {
    const Cost cost = cost_of(program);
    put(R"({{"direction":"{}","rank":{},"ranks":{},)", name_of(program.direction), program.rank, program.ranks);
    put(R"("sweeps":{},"exchanges":{},"memory_bytes":{},"sent_bytes":{},)", cost.sweeps, cost.exchanges,
        cost.memory_bytes, cost.sent_bytes);
    put(R"("workspace_bytes":{},"largest_block_bytes":{},)", program.workspace_bytes, program.largest_block_bytes);
    const auto box_of = [&](Direction reader) {
      const DistributedArray& array = blueprint.schedule(reader).source();
      if (is_folded(blueprint.problem, array)) return range_of(blueprint.problem, array, program.rank).box;
      const bool of_source = reader == program.direction;
      return program.halo ? program.halo->cells.box
                          : (of_source ? program.values.front() : program.values[program.result]).box;
    };
    object("input_box", box_of(Direction::forward));
    object("output_box", box_of(Direction::backward));
    put(R"("choices":{},)", to_json(blueprint.choices));
    append(R"("notes":[)");
    for (const std::string& note : blueprint.notes) put(R"("{}",)", note);
    close(']');
    objects("values", program.values);
    objects("steps", program.steps);
    if (!modelled.empty()) put(R"("modelled":{},)", modelled);
    close('}');
    text_[text_.size() - 1] = '\n';
    return fmt::to_string(text_);
  }

 private:
  // Every item is followed by a comma, and closing takes back the last.
  void close(char bracket) {
    if (text_[text_.size() - 1] == ',') text_.resize(text_.size() - 1);
    text_.push_back(bracket);
    text_.push_back(',');
  }

  template <class... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(fmt::appender(text_), format, std::forward<Args>(args)...);
  }

  void append(std::string_view text) { text_.append(text.data(), text.data() + text.size()); }

  void key(std::string_view name) {
    text_.push_back('"');
    append(name);
    append("\":");
  }

  template <class Item>
  void object(std::string_view name, const Item& item) {
    if (!name.empty()) key(name);
    text_.push_back('{');
    members(item);
    close('}');
  }

  template <class Item>
  void objects(std::string_view name, const std::vector<Item>& items) {
    key(name);
    text_.push_back('[');
    for (const Item& item : items) object({}, item);
    close(']');
  }

  // Writes a number for each axis, and so leaves out the batch.
  void axes(std::string_view name, const Extents& numbers) {
    key(name);
    text_.push_back('[');
    for (int dim = 1; dim < count(numbers); ++dim) {
      const fmt::format_int number(numbers[dim]);
      append({number.data(), number.size()});
      text_.push_back(',');
    }
    close(']');
  }

  void members(const Box& box) {
    axes("lower", box.lower);
    axes("extent", box.extent);
  }

  void members(const Piece& piece) {
    members(piece.box);
    put(R"("rank":{},"value":{},"offset":{},"batch_stride":{},)", piece.rank, piece.value, piece.offset,
        piece.strides[0]);
    axes("strides", piece.strides);
  }

  void members(const Message& message) {
    put(R"("peer":{},)", message.peer);
    members(message.piece);
  }

  void members(const Dependency& after) { put(R"("rank":{},"step":{},)", after.rank, after.step); }

  void members(const Transform& transform) {
    put(R"("node":"transform","axis":{},"length":{},"real":{},)", transform.dim - 1, transform.length,
        transform.is_real);
    if (transform.factor) put(R"("factor_of":{},)", transform.factor->whole);
  }
  void members(const Legs& legs) {
    Body nodes;
    for (const AxisBody& leg : legs.axes) std::ranges::move(leg.nodes(), std::back_inserter(nodes));
    put(R"("node":"legs",)");
    objects("body", nodes);
  }
  void members(const Prologue& prologue) { members("prologue", prologue); }
  void members(const Epilogue& epilogue) { members("epilogue", epilogue); }
  void members(std::string_view node, const LineEnd& end) {
    put(R"("node":"{}","axis":{},"formula":"{}","points":{},"stored":{},)", node, end.dim - 1, name_of(end.formula),
        end.points, end.selection ? end.selection->compact.points : end.stored);
  }
  void members(const Scale& scale) { put(R"("node":"scale","factor":{},)", scale.factor); }
  void members(const Symmetrize& /*symmetrize*/) { put(R"("node":"symmetrize",)"); }
  void members(const DigitReversal& digits) { put(R"("node":"reverse_digits","axis":{},)", digits.dim - 1); }
  void members(const Untangle& pairs) { put(R"("node":"untangle","axis":{},)", pairs.dim - 1); }

  void members(const std::shared_ptr<const Operator>& user) {
    put(R"("name":"{}","inputs":{},"outputs":{},)", user->name, user->inputs, user->outputs);
  }
  void members(const Apply& apply) {
    put(R"("node":"apply","input_scale":{},"output_scale":{},)", apply.input_scale, apply.output_scale);
    if (apply.outer) objects("outer_before", apply.outer->before.nodes());
    objects("before", apply.before ? apply.before->nodes() : Body{});
    objects("operators", apply.operators);
    objects("after", apply.after ? apply.after->nodes() : Body{});
    if (apply.outer) objects("outer_after", apply.outer->after.nodes());
  }

  template <class... Kinds>
  void members(const std::variant<Kinds...>& either) {
    std::visit([this](const auto& held) { this->members(held); }, either);
  }

  void members(const Sweep& sweep) {
    objects("load", sweep.load);
    objects("body", sweep.body);
    objects("store", sweep.store);
  }

  void members(const Move& move) {
    object("target", move.target);
    objects("sources", move.sources);
  }

  void members(const TransferStep& transfer) {
    put(R"("kind":"transfer","gpu":{},)", transfer.gpu);
    objects("moves", transfer.moves);
  }
  void members(const SliceStep& slice) {
    put(R"("kind":"slice","gpu":{},)", slice.gpu);
    objects("load", slice.load);
    objects("store", slice.store);
  }

  void members(const KernelStep& kernel) {
    put(R"("kind":"kernel",)");
    objects("sweeps", kernel.sweeps);
  }
  void members(const MoveStep& kernel) {
    put(R"("kind":"kernel",)");
    objects("moves", kernel.moves);
    put(R"("sweeps":[],)");
  }

  void members(const LibraryStep& library) {
    put(R"("kind":"library","calls":{},)", library.loop.count);
    objects("load", library.load);
    objects("body", library.transforms);
    objects("store", library.store);
  }

  void members(const ExchangeStep& exchange) {
    put(R"("kind":"exchange","transport":"{}",)", name_of(exchange.transport));
    objects("sends", exchange.sends);
    objects("receives", exchange.receives);
  }

  void members(const SignalStep& /*signal*/) { put(R"("kind":"signal",)"); }

  void members(const Step& step) {
    put(R"("label":"{}","chunk":{},"chunks":{},"signals":[{}],)", step.label, step.chunk, step.chunks,
        fmt::join(step.signals, ","));
    objects("after", step.after);
    members(step.work);
  }

  void members(const Value& value) {
    constexpr std::array kBuffers{"source", "target", "workspace", "port"};
    put(R"("name":"{}","complex":{},"bytes":{},"buffer":"{}","byte_offset":{},)", value.name, value.element.is_complex,
        value.size * value.element.bytes(), kBuffers[static_cast<int>(value.buffer)], value.byte_offset);
    object("box", value.box);
  }

  fmt::memory_buffer text_;
};

}  // namespace

std::string to_json(const Blueprint& blueprint, const Program& program, std::string_view modelled) {
  return JsonWriter().write(blueprint, program, modelled);
}

}  // namespace wefft
