#include "planner/verify/verifier.hpp"

#include <algorithm>
#include <map>

#include "planner/base/fail.hpp"
#include "planner/base/match.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/verify/memory_checks.hpp"

namespace wefft {
namespace {

class Verifier {
 public:
  explicit Verifier(std::span<const Program> programs)
      : programs_(programs), has_all_(count(programs) == programs.front().ranks), uses_(programs.size()) {}

  void run() {
    for (int index = 0; index < count(programs_); ++index) check_outline(index);
    for (int index = 0; index < count(programs_); ++index) {
      for (int step = 0; step < count(programs_[index].steps); ++step) check_step({index, step});
    }
    const StepOrder order(programs_);
    for (int index = 0; index < count(programs_); ++index) {
      const RankMemory memory{programs_, index, uses_, order};
      check_halo_values(memory);
      check_memory(memory);
      if (!has_all_ || programs_[index].shares_graph) continue;
      for (int step = 0; step < count(programs_[index].steps); ++step) check_signals({index, step}, order);
    }
  }

 private:
  const Step& step_at(StepId id) const { return programs_[id.program].steps[id.step]; }

  void require(bool holds, StepId id, std::string_view complaint) const {
    require_of_step(holds, programs_, id, complaint);
  }

  void check_outline(int index) const {
    const Program& program = programs_[index];
    const Program& first = programs_.front();
    if ((has_all_ && program.rank != index) || (!has_all_ && programs_.size() != 1) ||
        program.steps.size() != first.steps.size() || program.values.size() != first.values.size()) {
      fail<InternalError>("the verifier takes one rank's program, or all in order and with the same outline");
    }
    for (int at = 0; at < count(program.values); ++at) {
      const Value& value = program.values[at];
      if (value.buffer == Buffer::port) continue;  // each port is a buffer of its own
      const Index room = value.buffer == Buffer::source    ? program.source_bytes
                         : value.buffer == Buffer::target  ? program.target_bytes
                         : value.buffer == Buffer::scratch ? program.scratch_bytes
                                                           : program.workspace_bytes;
      const auto expect = [&](bool holds, std::string_view complaint) {
        if (!holds) fail<InternalError>("the program is wrong: on rank {}, {} {}", program.rank, value.name, complaint);
      };
      expect(value.byte_offset >= 0 && value.byte_offset + value.size * value.element.bytes() <= room,
             "is out of its buffer's bounds");
      expect(value.byte_offset % kBufferAlignment == 0, "is not aligned");
      expect(value.buffer == first.values[at].buffer && value.byte_offset == first.values[at].byte_offset,
             "is not where the other ranks have it");
      expect(at != program.result || value.buffer == Buffer::target, "is not in the caller's target");
    }
  }

  void check_step(StepId id) {
    const Step& step = step_at(id);
    const std::vector<Accesses> accesses = accesses_of(step);
    for (int sweep = 0; sweep < count(accesses); ++sweep) {
      record(id, sweep, accesses[sweep].reads, false, accesses[sweep].reach);
      if (!step.is_exchange()) record(id, sweep, accesses[sweep].writes, true, accesses[sweep].reach);
    }
    match(
        step.work,
        [&](const KernelStep& kernel) {
          for (const Sweep& sweep : kernel.sweeps) check_sweep(id, sweep);
        },
        [&](const MoveStep& kernel) { check_moves(programs_, id, kernel); },
        [&](const LibraryStep& library) { check_library(id, library); },
        [&](const ExchangeStep& exchange) { check_messages(id, exchange); },
        [&](const TransferStep& transfer) {
          for (const Move& move : transfer.moves) {
            require(move.sources.size() == 1 && move.sources[0].box == move.target.box, id,
                    "moves points to other places");
          }
        },
        [](const OneOf<SignalStep, SliceStep> auto&) {});
  }

  void check_sweep(StepId id, const Sweep& sweep) const {
    require(sweep.load_form.is_held || covers(sweep.load, sweep.load_form, sweep.box), id,
            "has loads that do not tile its box");
    require(covers(sweep.store, sweep.store_form, stored_box(sweep)), id, "has stores that do not tile its box");
    const Box walked = walked_box(sweep);
    for (int dim = 0; dim < count(sweep.extents) && volume(sweep.box) > 0; ++dim) {
      require(sweep.extents[dim].admits(walked.extent[dim]), id, "has extents that its kernel was not made for");
    }
    check_form(id, sweep.load, sweep.load_form);
    check_form(id, sweep.store, sweep.store_form);
    for (const PortMap& port : sweep.ports) check_port(id, sweep, port);
  }

  // Checks each piece on its own, and notes its use for the checks of its owner's memory.
  void record(StepId id, int sweep, const Pieces& pieces, bool writes, Reach reach = Reach::own) {
    const Program& program = programs_[id.program];
    std::map<std::pair<int, int>, Pieces> by_value;
    for (const Piece* piece : pieces) {
      require(
          piece->value >= 0 && piece->value < count(program.values) && piece->rank >= 0 && piece->rank < program.ranks,
          id, "names a value or rank that does not exist");
      require(volume(piece->box) > 0, id, "has an empty piece");
      require(is_one_to_one(piece->box.extent, piece->strides), id, "has a piece whose points overlap in memory");
      const bool may_reach = writes ? reach == Reach::stores || reach == Reach::bypass : reach == Reach::loads;
      require(piece->rank == program.rank || may_reach, id, "touches another rank's memory");
      if (piece->rank != program.rank && !has_all_) continue;
      const int owner = has_all_ ? piece->rank : 0;
      const Value& value = programs_[owner].values[piece->value];
      require(piece->offset >= 0 && piece->offset + piece->span() <= value.size &&
                  (value.is_list || inside(piece->box, value.box)),
              id, "is out of bounds");
      require(!writes || piece->value != 0, id, "writes the source value");
      require(!writes || value.buffer != Buffer::source || program.may_overwrite_source, id,
              "writes the caller's source, which must be preserved");
      require(piece->rank == program.rank || program.shares_graph || value.buffer == Buffer::workspace, id,
              "touches the caller's arrays in another process");
      by_value[{owner, piece->value}].push_back(piece);
    }
    for (auto& [key, group] : by_value) uses_[key.first].push_back({id, sweep, key.second, writes, std::move(group)});
  }

  static bool covers(const Map& map, const MapForm& form, const Box& box) {
    Pieces pieces = pointers_to(map);
    Piece missing;
    if (form.missing) missing.box = intersect(*form.missing, box);
    if (form.missing && volume(missing.box) > 0) pieces.push_back(&missing);
    return tile(pieces, box);
  }

  // Generated source trusts the form, so the form must describe the pieces.
  void check_form(StepId id, const Map& map, const MapForm& form) const {
    require(count(map) <= form.most_pieces() + (form.missing ? 1 : 0), id,
            "has more pieces than its kernel has room for");
    for (const Piece& piece : map) {
      for (int dim = 0; dim < count(piece.strides); ++dim) {
        require(form.strides[dim].admits(piece.strides[dim]), id, "has strides that its kernel was not made for");
      }
    }
  }

  void check_port(StepId id, const Sweep& sweep, const PortMap& port) const {
    check_form(id, port.map, port.form);
    if (!is_field(port.port.role) || volume(sweep.box) == 0) return;
    const auto* apply = find_node<Apply>(sweep.body);
    Box points = sweep.box;
    if (const std::optional<int> dim = apply->whole_dim()) points.extent[*dim] = apply->shape[*dim];
    Box held = port.map.empty() ? Box{} : port.map.front().box;
    // The missing corner of a half spectrum may have cut the last column off the piece.
    if (port.form.missing && !port.map.empty()) held.extent = port.form.most_extents;
    require(!port.map.empty() && inside(without_batch(points), without_batch(held)), id,
            "has operators whose arrays are not where their fields are");
  }

  void check_library(StepId id, const LibraryStep& library) const {
    require(library.load.size() <= 1 && library.load.size() == library.store.size(), id,
            "needs one piece on each side");
    if (library.load.empty()) return;
    Box stored = library.load[0].box;
    Index points = library.batch.count * library.loop.count;
    for (const Transform& transform : library.transforms) {
      points *= stored.extent[transform.dim];
      stored.extent[transform.dim] = transform.stored_length();
    }
    require(points == volume(library.load[0].box) && stored == library.store[0].box, id, "does not cover its box");
    for (const auto stride : {&Repeat::source_stride, &Repeat::target_stride}) {
      const Piece& piece = stride == &Repeat::source_stride ? library.load[0] : library.store[0];
      Index last =
          (library.batch.count - 1) * (library.batch.*stride) + (library.loop.count - 1) * (library.loop.*stride);
      for (const Transform& transform : library.transforms)
        last += (piece.box.extent[transform.dim] - 1) * piece.strides[transform.dim];
      require(last + 1 == piece.span(), id, "repeats with strides that are not its piece's");
    }
    const Program& program = programs_[id.program];
    const bool destroys =
        library.transforms.back().is_real && library.transforms.back().direction == Direction::backward;
    require(!destroys || program.may_overwrite_source || program.values[library.load[0].value].buffer != Buffer::source,
            id, "destroys the caller's source, which must be preserved");
  }

  void check_messages(StepId id, const ExchangeStep& exchange) {
    const Program& program = programs_[id.program];
    for (const auto* messages : {&exchange.sends, &exchange.receives}) {
      const bool sending = messages == &exchange.sends;
      for (const Message& message : *messages) {
        const Piece& piece = message.piece;
        require(piece.rank == program.rank && piece.span() == volume(piece.box), id,
                "has a message that is not one run");
        require(program.values[piece.value].buffer == Buffer::workspace, id, "has a message in the caller's arrays");
        require(message.peer >= 0 && message.peer < program.ranks, id, "has a message for no rank");
        if (!has_all_ && message.peer != program.rank) continue;
        const auto* partner = std::get_if<ExchangeStep>(&programs_[has_all_ ? message.peer : 0].steps[id.step].work);
        require(partner != nullptr, id, "has a message for a step that is no exchange");
        const std::vector<Message>& theirs = sending ? partner->receives : partner->sends;
        const auto matches = [&](const Message& other) {
          if (other.peer != program.rank || other.piece.box != piece.box) return false;
          Piece moved = other.piece;
          moved.offset = piece.offset;
          return agree(piece, moved, piece.box);
        };
        require(std::ranges::count_if(theirs, matches) == 1, id, "has a message that its peer does not match");
      }
    }
    if (exchange.transport != Transport::copy || !has_all_)
      return record(id, 0, accesses_of(step_at(id))[0].writes, true);
    // The sender makes the copy, so it is its step that writes.
    for (const Message& receive : exchange.receives) {
      record(id, 0, {&receive.piece}, true);
      uses_[id.program].back().step.program = receive.peer;
    }
  }

  // A flag holds one signal, so each must be taken before the next execution can send it again.
  void check_signals(StepId id, const StepOrder& order) const {
    const Program& program = programs_[id.program];
    const auto takers = [&](int rank, Dependency signal) {
      std::vector<int> found;
      for (int step = 0; step < count(program.steps); ++step) {
        const std::vector<Dependency>& after = programs_[rank].steps[step].after;
        found.insert(found.end(), std::ranges::count(after, signal), step);
      }
      return found;
    };
    for (int rank : step_at(id).signals) {
      require(rank >= 0 && rank < program.ranks && rank != program.rank, id, "signals no other rank");
      const std::vector<int> steps = takers(rank, {program.rank, id.step});
      require(steps.size() == 1, id, "sends a signal that is not taken once");
      require(order.precedes({rank, steps[0]}, {id.program, id.step, 1}), id,
              "may send a signal again before it is taken");
    }
    for (const Dependency& after : step_at(id).after) {
      const std::vector<int>& sent = programs_[after.rank].steps[after.step].signals;
      require(after.rank == program.rank || std::ranges::count(sent, program.rank) == 1, id,
              "waits for a signal that is not sent once");
    }
  }

  std::span<const Program> programs_;
  bool has_all_;
  std::vector<std::vector<Use>> uses_;  // by the rank that owns the memory
};

}  // namespace

void verify(std::span<const Program> programs) { Verifier(programs).run(); }

}  // namespace wefft
