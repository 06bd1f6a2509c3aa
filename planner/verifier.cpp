#include "planner/verifier.hpp"

#include <algorithm>
#include <map>

#include "planner/fail.hpp"
#include "planner/step_order.hpp"

namespace wefft {
namespace {

using Pieces = std::vector<const Piece*>;

std::vector<const Box*> boxes_of(const Pieces& pieces) {
  std::vector<const Box*> boxes;
  boxes.reserve(pieces.size());
  for (const Piece* piece : pieces) boxes.push_back(&piece->box);
  return boxes;
}

bool inside(const Box& inner, const Box& outer) { return intersect(inner, outer) == inner; }

bool are_disjoint(const Pieces& pieces) {
  const std::vector<const Box*> boxes = boxes_of(pieces);
  bool disjoint = true;
  for_each_overlap(boxes, boxes, [&](int i, int j) { disjoint = disjoint && i == j; });
  return disjoint;
}

bool tile(const Pieces& pieces, const Box& box) {
  Index points = 0;
  for (const Piece* piece : pieces) {
    if (!inside(piece->box, box)) return false;
    points += volume(piece->box);
  }
  return points == volume(box) && are_disjoint(pieces);
}

// Whether `a` gives the points of `box` the addresses that `b` would give them.
bool agree(const Piece& a, const Piece& b, const Box& box) {
  for (int dim = 0; dim < count(box.extent); ++dim) {
    if (box.extent[dim] > 1 && a.strides[dim] != b.strides[dim]) return false;
  }
  return a.offset_of(box.lower) == b.offset_of(box.lower);
}

// Whether no two points share an element: each stride steps over all that the smaller ones reach.
bool is_one_to_one(const Extents& extents, const Extents& strides) {
  std::vector<std::pair<Index, Index>> dims;
  for (int dim = 0; dim < count(extents); ++dim) {
    if (extents[dim] > 1) dims.emplace_back(strides[dim], extents[dim]);
  }
  std::sort(dims.begin(), dims.end());
  Index reach = 1;
  for (const auto& [stride, extent] : dims) {
    if (stride < reach) return false;
    reach += (extent - 1) * stride;
  }
  return true;
}

// Pieces with disjoint boxes share no element if they lie one after another, or are parts of one strided array.
bool have_own_elements(Pieces pieces, const Box& whole) {
  std::sort(pieces.begin(), pieces.end(), [](const Piece* a, const Piece* b) { return a->offset < b->offset; });
  const auto overlap = [](const Piece* a, const Piece* b) { return a->offset + a->span() > b->offset; };
  if (std::adjacent_find(pieces.begin(), pieces.end(), overlap) == pieces.end()) return true;
  return is_one_to_one(whole.extent, pieces[0]->strides) &&
         std::all_of(pieces.begin(), pieces.end(),
                     [&](const Piece* piece) { return agree(*piece, *pieces[0], piece->box); });
}

// One sweep's reads, or its writes, of one value on one rank.
struct Use {
  StepId step;
  int sweep = 0;
  int value = 0;
  bool writes = false;
  Pieces pieces;
};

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
      for (int value = 1; value < count(programs_[index].values); ++value) check_value(index, value, order);
      check_conflicts(index, order);
    }
  }

 private:
  const Step& step_at(StepId id) const { return programs_[id.program].steps[id.step]; }

  std::string name(StepId id) const {
    return fmt::format("rank {}, step {} ({}){}", programs_[id.program].rank, id.step, step_at(id).label,
                       id.execution == 0 ? "" : " of the next execution");
  }

  void require(bool holds, StepId id, std::string_view complaint) const {
    if (!holds) fail<InternalError>("the program is wrong: {} {}", name(id), complaint);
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
      const Index room = value.buffer == Buffer::source   ? program.source_bytes
                         : value.buffer == Buffer::target ? program.target_bytes
                                                          : program.workspace_bytes;
      const auto complain = [&](std::string_view complaint) {
        fail<InternalError>("the program is wrong: on rank {}, {} {}", program.rank, value.name, complaint);
      };
      if (value.byte_offset < 0 || value.byte_offset + value.size * value.element.bytes() > room) {
        complain("is out of its buffer's bounds");
      }
      if (value.byte_offset % kBufferAlignment != 0) complain("is not aligned");
      if (value.buffer != first.values[at].buffer || value.byte_offset != first.values[at].byte_offset) {
        complain("is not where the other ranks have it");
      }
      if (at + 1 == count(program.values) && value.buffer != Buffer::target) complain("is not in the caller's target");
    }
  }

  void check_step(StepId id) {
    const Step& step = step_at(id);
    const std::vector<Accesses> accesses = accesses_of(step);
    for (int sweep = 0; sweep < count(accesses); ++sweep) {
      record(id, sweep, accesses[sweep].reads, false);
      record(id, sweep, accesses[sweep].writes, true);
    }
    if (const auto* kernel = std::get_if<KernelStep>(&step.work)) {
      for (int index = 0; index < count(accesses); ++index) {
        const Sweep& sweep = kernel->sweeps[index];
        require(tile(accesses[index].reads, sweep.box), id, "has loads that do not tile its box");
        require(tile(accesses[index].writes, stored_box(sweep)), id, "has stores that do not tile its box");
        for (int dim = 0; dim < count(sweep.extents) && !sweep.load.empty(); ++dim) {
          require(sweep.extents[dim].admits(sweep.box.extent[dim]), id, "has extents that its kernel was not made for");
        }
        check_form(id, sweep.load, sweep.load_form);
        check_form(id, sweep.store, sweep.store_form);
      }
    } else if (const auto* library = std::get_if<LibraryStep>(&step.work)) {
      check_library(id, *library);
    } else {
      check_messages(id, std::get<ExchangeStep>(step.work));
    }
  }

  void record(StepId id, int sweep, const Pieces& pieces, bool writes) {
    const Program& program = programs_[id.program];
    const auto* kernel = std::get_if<KernelStep>(&step_at(id).work);
    std::map<std::pair<int, int>, Pieces> by_value;
    for (const Piece* piece : pieces) {
      require(
          piece->value >= 0 && piece->value < count(program.values) && piece->rank >= 0 && piece->rank < program.ranks,
          id, "names a value or rank that does not exist");
      require(volume(piece->box) > 0, id, "has an empty piece");
      require(is_one_to_one(piece->box.extent, piece->strides), id, "has a piece whose points overlap in memory");
      const Reach needed = writes ? Reach::stores : Reach::loads;
      require(piece->rank == program.rank || (kernel != nullptr && kernel->sweeps[sweep].reach == needed), id,
              "touches another rank's memory");
      if (piece->rank != program.rank && !has_all_) continue;
      const int owner = has_all_ ? piece->rank : 0;
      const Value& value = programs_[owner].values[piece->value];
      require(piece->offset >= 0 && piece->offset + piece->span() <= value.size && inside(piece->box, value.box), id,
              "is out of bounds");
      require(!writes || piece->value != 0, id, "writes the source value");
      require(!writes || value.buffer != Buffer::source || program.may_overwrite_source, id,
              "writes the caller's source, which must be preserved");
      by_value[{owner, piece->value}].push_back(piece);
    }
    for (auto& [key, group] : by_value) uses_[key.first].push_back({id, sweep, key.second, writes, std::move(group)});
  }

  // Generated source trusts the form, so the form must describe the pieces.
  void check_form(StepId id, const Map& map, const MapForm& form) const {
    require(count(map) <= form.most_pieces(), id, "has more pieces than its kernel has room for");
    for (const Piece& piece : map) {
      for (int dim = 0; dim < count(piece.strides); ++dim) {
        require(form.strides[dim].admits(piece.strides[dim]), id, "has strides that its kernel was not made for");
      }
    }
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
    const bool destroys = library.transforms.back().is_real && program.direction == Direction::backward;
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
        require(std::count_if(theirs.begin(), theirs.end(), matches) == 1, id,
                "has a message that its peer does not match");
        // The receiver makes the copy, so it is the one that reads the sender's memory.
        if (exchange.transport == Transport::copy && !sending && message.peer != program.rank) {
          const Piece& sent = std::find_if(theirs.begin(), theirs.end(), matches)->piece;
          uses_[message.peer].push_back({id, 0, sent.value, false, {&sent}});
        }
      }
    }
  }

  bool is_stored_by_peers(int value) const {
    // Values are numbered along the chain, one for each sweep.
    int written = 0;
    for (const Step& step : programs_.front().steps) {
      const auto* kernel = std::get_if<KernelStep>(&step.work);
      for (int sweep = 0; sweep < (kernel != nullptr ? count(kernel->sweeps) : 1); ++sweep) {
        if (++written == value) return kernel != nullptr && kernel->sweeps[sweep].reach == Reach::stores;
      }
    }
    return false;
  }

  static bool ordered(const Use& a, const Use& b, const StepOrder& order) {
    return a.step == b.step ? a.sweep < b.sweep : order.precedes(a.step, b.step);
  }

  void check_value(int owner, int index, const StepOrder& order) const {
    const Value& value = programs_[owner].values[index];
    Pieces written;
    std::vector<const Use*> writers;
    for (const Use& use : uses_[owner]) {
      if (use.value != index || !use.writes) continue;
      written.insert(written.end(), use.pieces.begin(), use.pieces.end());
      writers.insert(writers.end(), use.pieces.size(), &use);
    }
    const bool all_writes_known = has_all_ || !is_stored_by_peers(index);
    if (all_writes_known && !tile(written, value.box)) {
      fail<InternalError>("the program is wrong: on rank {}, the points of {} are not each written once",
                          programs_[owner].rank, value.name);
    }
    if (written.empty()) return;
    require(have_own_elements(written, value.box), writers[0]->step, "writes pieces that overlap in memory");

    const std::vector<const Box*> written_boxes = boxes_of(written);
    for (const Use& use : uses_[owner]) {
      if (use.value != index || use.writes) continue;
      for_each_overlap(boxes_of(use.pieces), written_boxes, [&](int read, int write) {
        const Box common = intersect(use.pieces[read]->box, written[write]->box);
        require(agree(*use.pieces[read], *written[write], common), use.step,
                "reads points where they were not written");
        require(ordered(*writers[write], use, order), use.step, "may read points before they are written");
      });
    }
  }

  // A sweep may overwrite what it reads if each line takes the bytes that it had: lines are loaded before stored.
  bool works_in_place(const Program& program, const Use& read, const Use& write) const {
    const Step& step = step_at(read.step);
    if (read.pieces.size() != 1 || write.pieces.size() != 1 || std::holds_alternative<ExchangeStep>(step.work))
      return false;
    const Piece& from = *read.pieces[0];
    const Piece& to = *write.pieces[0];
    const Value& source = program.values[read.value];
    const Value& target = program.values[write.value];
    const Index from_bytes = source.element.bytes();
    const Index to_bytes = target.element.bytes();
    if (source.byte_offset + from.offset * from_bytes != target.byte_offset + to.offset * to_bytes) return false;
    for (int dim = 0; dim < count(from.strides); ++dim) {
      const bool is_real_line = from_bytes != to_bytes && from.strides[dim] == 1 && to.strides[dim] == 1;
      const bool same = from.box.extent[dim] == to.box.extent[dim] &&
                        (from.box.extent[dim] == 1 || from.strides[dim] * from_bytes == to.strides[dim] * to_bytes);
      if (!same && !is_real_line) return false;
    }
    return true;
  }

  void check_conflicts(int owner, const StepOrder& order) const {
    const Program& program = programs_[owner];
    const auto share_memory = [&](int i, int j) {
      const Value& a = program.values[i];
      const Value& b = program.values[j];
      return a.buffer == b.buffer && a.byte_offset < b.byte_offset + b.size * b.element.bytes() &&
             b.byte_offset < a.byte_offset + a.size * a.element.bytes();
    };
    for (const Use& write : uses_[owner]) {
      if (!write.writes) continue;
      for (const Use& other : uses_[owner]) {
        if (!share_memory(write.value, other.value)) continue;
        // Values take a buffer in the order of their numbers, so every use of an earlier one must be over.
        if (other.value < write.value) {
          const bool same_step = other.step == write.step;
          const bool safe = same_step ? other.writes || overwrites_in_step(program, other, write)
                                      : order.precedes(other.step, write.step);
          if (!safe) require(false, write.step, "overwrites a value that may be in use by " + name(other.step));
        }
        StepId next = write.step;
        next.execution = 1;
        if (has_all_ && !order.precedes(other.step, next)) {
          require(false, next, "overwrites a value that may be in use by " + name(other.step));
        }
      }
    }
  }

  // Within one step, memory may pass from a value to a later one only through sweeps that each work in place.
  bool overwrites_in_step(const Program& program, const Use& read, const Use& write) const {
    if (read.sweep == write.sweep) return works_in_place(program, read, write);
    const Value& between = program.values[read.value + 1];
    const Value& written = program.values[write.value];
    return between.buffer == written.buffer && between.byte_offset == written.byte_offset;
  }

  std::span<const Program> programs_;
  bool has_all_;
  std::vector<std::vector<Use>> uses_;  // by the rank that owns the memory
};

}  // namespace

void verify(std::span<const Program> programs) { Verifier(programs).run(); }

}  // namespace wefft
