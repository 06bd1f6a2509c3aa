#include "planner/print/program_printer.hpp"

#include <fmt/ranges.h>

#include <set>

#include "planner/base/match.hpp"
#include "planner/ir/brick.hpp"
#include "planner/ir/radices.hpp"
#include "planner/model/cost.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

constexpr int kMostRepeatsListed = 8;

// Longer lists are cut short in the middle.
constexpr int kMostListed = 8;

template <class Item, class Print>
std::vector<std::string> abridged(const std::vector<Item>& items, Print print) {
  std::vector<std::string> lines;
  for (int index = 0; index < count(items); ++index) {
    if (count(items) > kMostListed && index == kMostListed - 2) {
      lines.push_back(fmt::format("... {} more", count(items) - kMostListed + 1));
      index = count(items) - 1;
    }
    lines.push_back(print(items[index]));
  }
  return lines;
}

class Printer {
 public:
  explicit Printer(const Program& program)
      : program_(program),
        first_dim_(std::ranges::all_of(program.values,
                                       [](const Value& value) { return value.is_list || value.box.extent[0] <= 1; })
                       ? 1
                       : 0) {}

  std::string box(const Box& box) const {
    std::vector<std::string> ranges;
    for (int dim = first_dim_; dim < count(box.lower); ++dim) {
      ranges.push_back(fmt::format("{}:{}", box.lower[dim], box.lower[dim] + box.extent[dim]));
    }
    return fmt::format("[{}]", fmt::join(ranges, ", "));
  }

  std::string value(const Value& value) const {
    const std::string place = value.buffer == Buffer::workspace ? fmt::format("workspace + {}", value.byte_offset)
                              : value.buffer == Buffer::port    ? "the caller's array"
                              : value.buffer == Buffer::source  ? "the caller's source"
                                                                : "the caller's target";
    return fmt::format("{}{}: {}, {} in {}", value.name, box(value.box), element_text(value.element),
                       readable_bytes(value.size * value.element.bytes()), place);
  }

  std::vector<std::string> details(const Step& step) const {
    std::vector<std::string> lines;
    match(
        step.work,
        [&](const KernelStep& kernel) {
          for (const Sweep& sweep : kernel.sweeps) {
            if (&sweep != kernel.sweeps.data())
              lines.push_back(fmt::format("then, {} planes behind and from L2:", kernel.lead_planes));
            add_map(lines, "load ", sweep.load);
            add_shuffle(lines, sweep.load_form);
            add_body(lines, sweep.body, sweep);
            add_map(lines, "store", sweep.store);
            add_shuffle(lines, sweep.store_form);
          }
        },
        [&](const OneOf<MoveStep, TransferStep> auto& work) {
          lines = abridged(work.moves, [&](const Move& each) { return move(each); });
        },
        [&](const LibraryStep& library) {
          add_map(lines, "load ", library.load);
          Extents lengths;
          for (const Transform& transform : library.transforms) lengths.push_back(transform.length);
          lines.push_back(fmt::format("{} transforms of {} points, in {} call{}",
                                      library.batch.count * library.loop.count, shape_text(lengths), library.loop.count,
                                      library.loop.count == 1 ? "" : "s"));
          add_map(lines, "store", library.store);
        },
        [&](const ExchangeStep& exchange) {
          add_messages(lines, "send   ", "to", exchange.sends);
          add_messages(lines, "receive", "from", exchange.receives);
        },
        [](const OneOf<SignalStep, SliceStep> auto&) {});
    if (!step.signals.empty()) lines.push_back("signal " + rank_list(step.signals));
    return lines;
  }

  std::string waits(const Step& step) const {
    std::map<int, std::vector<int>> ranks_by_step;
    std::set<std::pair<int, int>> seen;
    for (const Dependency& after : step.after) {
      if (after.rank != program_.rank && seen.emplace(after.step, after.rank).second)
        ranks_by_step[after.step].push_back(after.rank);
    }
    const auto is_in_link_queue = [](const Step& one) { return one.is_exchange() || leaves_room(one); };
    std::string text;
    for (const Dependency& after : step.after) {
      // Within a queue, and wherever there are no chunks, a step simply follows the one before.
      const Step& other = program_.steps[after.step];
      if (after.rank == program_.rank && is_in_link_queue(other) != is_in_link_queue(step) && other.chunks > 1) {
        text += fmt::format(", after step {}", after.step);
      }
    }
    for (const auto& [other, ranks] : ranks_by_step)
      text += fmt::format(", after step {} of {}", other, rank_list(ranks));
    return text;
  }

 private:
  std::string points(const Piece& piece) const {
    return program_.values[piece.value].name + box(piece.box) +
           (piece.rank == program_.rank ? "" : fmt::format(" on rank {}", piece.rank));
  }

  std::string move(const Move& move) const {
    const auto named = [&](const Piece& piece) { return points(piece); };
    if (move.sources.size() == 1) return fmt::format("{} = {}", named(move.target), named(move.sources[0]));
    const Map terms(move.sources.begin() + 1, move.sources.end());
    return fmt::format("{} += {}", named(move.target), fmt::join(abridged(terms, named), " + "));
  }

  static void add_shuffle(std::vector<std::string>& lines, const MapForm& form) {
    if (const std::optional<Shuffle>& shuffle = form.shuffle) {
      lines.push_back(fmt::format("      with axis {} shuffled: {} planes of each of its {} blocks in turn",
                                  shuffle->dim - 1, shuffle->thickness, shuffle->blocks));
    }
  }

  void add_map(std::vector<std::string>& lines, std::string_view verb, const Map& map) const {
    if (map.empty()) lines.push_back(fmt::format("{} nothing", verb));
    const auto print = [&](const Piece& piece) {
      return fmt::format("{} at {}, strides ({})", points(piece), piece.offset,
                         fmt::join(piece.strides.begin() + first_dim_, piece.strides.end(), ", "));
    };
    for (const std::string& text : abridged(map, print)) lines.push_back(fmt::format("{} {}", verb, text));
  }

  void add_messages(std::vector<std::string>& lines, std::string_view verb, std::string_view preposition,
                    const std::vector<Message>& messages) const {
    const auto print = [&](const Message& message) {
      return fmt::format("{} {} {}", points(message.piece), preposition,
                         message.peer == program_.rank ? "itself" : fmt::format("rank {}", message.peer));
    };
    for (const std::string& text : abridged(messages, print)) lines.push_back(fmt::format("{} {}", verb, text));
  }

  static std::string line_end(std::string_view verb, const LineEnd& end) {
    std::string text = fmt::format("{} lines along axis {}", verb, end.dim - 1);
    if (end.formula != Kind::none) text += fmt::format(" as a {}", name_of(end.formula));
    if (end.selection) return text + fmt::format(", through a table of {} points", end.selection->compact.points);
    if (end.stored != end.points) text += fmt::format(", of whose {} points {} are stored", end.points, end.stored);
    if (end.nyquist) text += fmt::format(", with the Nyquist mode {}", name_of(*end.nyquist));
    return text;
  }

  static void add_body(std::vector<std::string>& lines, const Body& body, const Sweep& sweep) {
    for (const BodyNode& node : body) {
      match(
          node, [&](const Prologue& prologue) { lines.push_back(line_end("prologue", prologue)); },
          [&](const Transform&) { lines.push_back(transform_and_tile(sweep)); },
          [&](const Epilogue& epilogue) { lines.push_back(line_end("epilogue", epilogue)); },
          [&](const Scale& scale) { lines.push_back(fmt::format("scale by {}", scale.factor)); },
          [&](const Symmetrize&) { lines.emplace_back("keep the Hermitian part of the zero and Nyquist planes"); },
          [&](const DigitReversal& digits) {
            lines.push_back(fmt::format("swap the outer digits of {0}x{1}x{0} points", digits.outer, digits.middle));
          },
          [&](const Untangle&) { lines.emplace_back("combine each mode with its mirror image"); },
          [&](const Apply& apply) { apply.outer ? add_legs(lines, sweep) : add_operators(lines, apply, sweep); },
          [&](const Legs&) { add_legs(lines, sweep); });
    }
  }

  static void add_legs(std::vector<std::string>& lines, const Sweep& sweep) {
    const std::vector<AxisBody> legs = legs_of(sweep.body);
    const Tile& tile = sweep.tile;
    const BrickLayout layout = brick_layout(brick_of(sweep), tile);
    lines.push_back(fmt::format("hold {} brick(s) in {} block(s) of {} threads, {} shared each", tile.lines,
                                tile.blocks, tile.threads(), readable_bytes(layout.shared_bytes)));
    for (int leg = 0; leg < count(legs); ++leg) {
      if (const auto* apply = find_node<Apply>(sweep.body); apply != nullptr && 2 * leg == count(legs))
        add_pointwise(lines, *apply, sweep);
      if (layout.legs[leg].receives_from_cluster) lines.emplace_back("exchange within the cluster");
      add_body(lines, legs[leg].nodes(), leg_sweep(sweep, leg, layout.legs[leg]));
    }
  }

  static void add_operators(std::vector<std::string>& lines, const Apply& apply, const Sweep& sweep) {
    if (sweep.tile.blocks > 1)
      lines.push_back(fmt::format("share the fields among a cluster of {} blocks", sweep.tile.blocks));
    if (apply.before) add_body(lines, apply.before->nodes(), sweep);
    add_pointwise(lines, apply, sweep);
    if (apply.after) add_body(lines, apply.after->nodes(), sweep);
  }

  static void add_pointwise(std::vector<std::string>& lines, const Apply& apply, const Sweep& sweep) {
    if (apply.input_scale != 1) add_body(lines, {Scale{apply.input_scale}}, sweep);
    for (const auto& user : apply.operators) {
      std::string text = fmt::format("apply {} to {} field(s), for {}", user->name, user->inputs, user->outputs);
      if (user->line_axis)
        text += fmt::format(", on lines along axis {}, {} a block", *user->line_axis, sweep.tile.lines);
      for (const Port& port : user->ports) text += fmt::format("; {} {}", name_of(port.role), port.name);
      lines.push_back(text);
    }
    if (apply.builtin) lines.push_back(Apply{.builtin = apply.builtin}.name());
    if (apply.output_scale != 1) add_body(lines, {Scale{apply.output_scale}}, sweep);
  }

  static std::string transform_and_tile(const Sweep& sweep) {
    const Lines lines = lines_of(sweep);
    const Tile& tile = sweep.tile;
    const Transform& transform = lines.transform;
    constexpr std::array kMethods{"", "Rader's convolution of ", "Bluestein's convolution of ", "loops of ",
                                  "a filter between two FFTs of "};
    return fmt::format("transform {}{} points as {}{}: {} {} lines a block, {} threads, {} points each, {} shared",
                       transform.length, transform.factor ? fmt::format(" of {}", transform.factor->whole) : "",
                       kMethods.at(static_cast<int>(method_of(transform, tile))), shape_text(tile.radices), tile.lines,
                       lines.turns()      ? "turned"
                       : lines.contiguous ? "contiguous"
                                          : "strided",
                       tile.threads(), points_per_thread(tile) * tile.vector_width,
                       readable_bytes(shared_layout(lines, tile).bytes));
  }

  const Program& program_;
  int first_dim_;  // a batch of one is left out
};

}  // namespace

std::string title_of(const Step& step) {
  return step.chunks == 1 ? step.label : fmt::format("{}, chunk {} of {}", step.label, step.chunk + 1, step.chunks);
}

std::string rank_list(const std::vector<int>& ranks) {
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s",
                     fmt::join(abridged(ranks, [](int rank) { return std::to_string(rank); }), " "));
}

std::string to_pseudocode(const Blueprint& blueprint, const Program& program) {
  const Printer printer(program);
  std::string text = fmt::format("{} {}, rank {} of {} on the grid {}, for sm_{}\n", name_of(program.direction),
                                 summary(blueprint.problem), program.rank, program.ranks,
                                 shape_text(blueprint.choices.grid), blueprint.machine.gpu.arch);
  for (const std::string& note : blueprint.notes) text += fmt::format("note: {}\n", note);
  text += "\n";
  for (const Value& value : program.values) {
    if (value.name.ends_with('\'') || (value.buffer == Buffer::port && value.size == 0)) continue;
    text += fmt::format("value {}{}\n", printer.value(value),
                        value.slices == 1 ? "" : fmt::format(", for each of {} slices", value.slices));
  }
  for (int index = 0; index < count(program.steps); ++index) {
    const Step& step = program.steps[index];
    if (program.halo && index == program.halo->started_steps)
      text += "\nafter a start, the rest is left to the finish\n";
    const auto is_remarkable = [&](const Step& other) { return other.chunk == 0 || !printer.waits(other).empty(); };
    const auto repeats = std::find_if(program.steps.begin() + index, program.steps.end(), is_remarkable) -
                         (program.steps.begin() + index);
    if (repeats > kMostRepeatsListed) {
      text += fmt::format("\nsteps {} to {}: the same for further chunks\n", index, index + repeats - 1);
      index += static_cast<int>(repeats) - 1;
      continue;
    }
    text += fmt::format("{}step {}: {}{}\n", step.chunk == 0 ? "\n" : "", index, title_of(step), printer.waits(step));
    if (step.chunk > 0) continue;  // it differs from the first only in its boxes
    for (const std::string& line : printer.details(step)) text += fmt::format("    {}\n", line);
  }
  const Cost cost = cost_of(program);
  return text +
         fmt::format("\nsweeps {}, exchanges {}, read and written {}, sent {}, workspace {} ({:.2f} L)\n", cost.sweeps,
                     cost.exchanges, readable_bytes(cost.memory_bytes), readable_bytes(cost.sent_bytes),
                     readable_bytes(program.workspace_bytes),
                     static_cast<double>(program.workspace_bytes) / static_cast<double>(program.largest_block_bytes));
}

std::string to_graphviz(const Program& program) {
  const Printer printer(program);
  std::string text = "digraph wefft {\n  node [fontname=\"monospace\"];\n";
  for (int index = 0; index < count(program.values); ++index) {
    text += fmt::format("  value{} [shape=note, label=\"{}\"];\n", index, printer.value(program.values[index]));
  }
  for (int index = 0; index < count(program.steps); ++index) {
    const Step& step = program.steps[index];
    text += fmt::format("  step{0} [shape=box, style=rounded, label=\"step {0}: {1}{2}\\n{3}\\l\"];\n", index,
                        title_of(step), printer.waits(step), fmt::join(printer.details(step), "\\l"));
    std::set<std::string> edges;
    for (const Accesses& accesses : accesses_of(step)) {
      for (const Piece* read : accesses.reads) edges.insert(fmt::format("value{} -> step{}", read->value, index));
      for (const Piece* write : accesses.writes) edges.insert(fmt::format("step{} -> value{}", index, write->value));
    }
    for (const std::string& edge : edges) text += fmt::format("  {};\n", edge);
  }
  return text + "}\n";
}

}  // namespace wefft
