// The verifier's checks of a halo: that every ghost meets the cell that it stands for, once, and nothing else moves.
#include <algorithm>
#include <map>
#include <set>

#include "planner/verify/memory_checks.hpp"

namespace wefft {
namespace {

bool are_images(const Box& a, const Box& b, const Extents& periods) {
  for (int dim = 0; dim < count(periods); ++dim) {
    const Index shift = a.lower[dim] - b.lower[dim];
    if ((periods[dim] == 0 ? shift : shift % periods[dim]) != 0) return false;
  }
  return a.extent == b.extent;
}

bool is_array_of(const HaloOutline& outline, int value) {
  return value == outline.cells.value || value == outline.result;
}

// A dense run of a list, and the step that writes it.
struct Written {
  const Piece* piece;
  StepId step;
  Index end() const { return piece->offset + volume(piece->box); }
};

class HaloChecker : public RankMemory {
 public:
  void run() const {
    for (const HaloOutline& outline : program.all_halos()) check_array(outline);
    for (int value = 0; value < count(program.values); ++value) {
      if (program.values[value].is_list) check_list(value);
    }
  }

 private:
  bool is_message(StepId id) const { return programs[id.program].steps[id.step].is_exchange(); }

  // Filling only writes ghosts and reads cells. Summing reads ghosts, and reads a cell only where it replaces it.
  void check_array(const HaloOutline& outline) const {
    const bool fills = outline.fills;
    const Box& own = outline.cells.box;
    Pieces ghosts;
    Pieces written_cells;
    Index unwritten_cells = 0;
    for (const Use& use : uses[owner]) {
      const bool moves = std::holds_alternative<MoveStep>(programs[use.step.program].steps[use.step.step].work);
      if (!moves || !is_array_of(outline, use.value)) continue;
      for (const Piece* piece : use.pieces) {
        require(agree(*piece, outline.cells, piece->box), use.step, "has points where the array does not hold them");
        if (inside(piece->box, own)) {
          require(!fills || !use.writes, use.step, "writes cells, and not ghosts");
          require(fills || use.step.step >= outline.started_steps, use.step, "touches cells before the finish");
          if (use.writes) written_cells.push_back(piece);
          if (!fills) unwritten_cells += use.writes ? -volume(piece->box) : volume(piece->box);
          continue;
        }
        const auto holds = [&](const Box& reach) { return inside(piece->box, reach); };
        require(use.writes == fills && volume(intersect(piece->box, own)) == 0 &&
                    std::ranges::any_of(outline.reaches, holds),
                use.step, "touches ghosts that it must leave alone");
        ghosts.push_back(piece);
      }
    }
    Index missing = 0;
    for (const Box& reach : outline.reaches) missing += volume(reach) - volume(own);
    for (const Piece* piece : ghosts) missing -= volume(piece->box);
    const bool sees_all = has_all || !program.values[outline.result].stored_by_peers;
    require_of_rank(are_disjoint(ghosts) && (missing == 0 || !sees_all), "the ghosts do not each take part once");
    require_of_rank(are_disjoint(written_cells) && unwritten_cells == 0, "the cells are not each summed once");
  }

  // The runs that are written into a list, by their offsets.
  std::map<Index, Written> writes_of(int value) const {
    std::map<Index, Written> runs;
    for (const Use& use : uses[owner]) {
      if (use.value != value || !use.writes) continue;
      for (const Piece* piece : use.pieces) {
        require(piece->span() == volume(piece->box), use.step, "writes a piece of a list that is not one run");
        require(runs.insert({piece->offset, {piece, use.step}}).second, use.step,
                "writes pieces that overlap in memory");
      }
    }
    Index end = 0;
    for (const auto& [offset, run] : runs) {
      require(offset >= end, run.step, "writes pieces that overlap in memory");
      end = run.end();
    }
    return runs;
  }

  // The pieces that kernels have stored and that end up in this list, directly or by a message, by their offsets.
  std::map<Index, Piece> contents_of(const std::map<Index, Written>& runs) const {
    std::map<Index, Piece> contents;
    for (const auto& [offset, run] : runs) {
      if (!is_message(run.step)) contents.emplace(offset, *run.piece);
    }
    for (int step = 0; step < count(program.steps) && has_all; ++step) {
      const auto* exchange = std::get_if<ExchangeStep>(&program.steps[step].work);
      for (const Message& receive : exchange != nullptr ? exchange->receives : std::vector<Message>{}) {
        const auto found = runs.find(receive.piece.offset);
        if (found == runs.end() || found->second.piece->value != receive.piece.value) continue;
        for (const Message& send : std::get<ExchangeStep>(programs[receive.peer].steps[step].work).sends) {
          if (send.peer == program.rank) add_sent(contents, send.piece, receive.piece.offset);
        }
      }
    }
    return contents;
  }

  void add_sent(std::map<Index, Piece>& contents, const Piece& send, Index arrives_at) const {
    for (const Use& use : uses[send.rank]) {
      if (use.value != send.value || !use.writes) continue;
      for (const Piece* piece : use.pieces) {
        if (piece->offset < send.offset || piece->offset >= send.offset + send.span()) continue;
        const Index offset = piece->offset - send.offset + arrives_at;
        contents.emplace(offset, *piece).first->second.offset = offset;
      }
    }
  }

  void check_list(int value) const {
    const std::map<Index, Written> runs = writes_of(value);
    const std::map<Index, Piece> contents = contents_of(runs);
    const bool sees_all = has_all || !program.values[value].stored_by_peers;
    // The pieces that are read, by the offset of the stored piece that they lie in.
    std::map<Index, Pieces> readers;
    Index unread = 0;
    for (const auto& entry : runs) unread += volume(entry.second.piece->box);
    for (const Use& use : uses[owner]) {
      if (use.value != value || use.writes) continue;
      for (const Piece* piece : use.pieces) {
        unread -= volume(piece->box);
        require(is_written_before(*piece, use.step, runs) || !sees_all, use.step, "reads points that nothing writes");
        if (!has_all || is_message(use.step)) continue;
        const auto next = contents.upper_bound(piece->offset);
        require(next != contents.begin() && agree(*piece, std::prev(next)->second, piece->box), use.step,
                "reads points where they were not written");
        readers[std::prev(next)->first].push_back(piece);
      }
    }
    const bool tiled =
        std::ranges::all_of(readers, [&](const auto& read) { return tile(read.second, contents.at(read.first).box); });
    require_of_rank(tiled && (unread == 0 || !sees_all),
                    fmt::format("the points of {} are not each read once", program.values[value].name));
  }

  // Requires the piece's writers to precede the reader, and returns whether they leave no gap in it.
  bool is_written_before(const Piece& piece, StepId reader, const std::map<Index, Written>& runs) const {
    auto run = runs.upper_bound(piece.offset);
    if (run == runs.begin()) return false;
    Index covered = piece.offset;
    for (--run; covered < piece.offset + piece.span(); ++run) {
      if (run == runs.end() || run->first > covered || run->second.end() <= covered) return false;
      require(order.precedes(run->second.step, reader), reader, "may read points before they are written");
      covered = run->second.end();
    }
    return true;
  }
};

}  // namespace

void check_moves(std::span<const Program> programs, StepId id, const MoveStep& kernel) {
  const Program& program = programs[id.program];
  const MoveForm& form = kernel.form;
  const auto expect = [&](bool holds, std::string_view complaint) { require_of_step(holds, programs, id, complaint); };
  if (kernel.moves.empty()) return;
  const std::vector<HaloOutline> halos = program.all_halos();
  const auto halo = std::ranges::find_if(halos, [&move = kernel.moves.front()](const HaloOutline& one) {
    return is_array_of(one, move.target.value) ||
           (!move.sources.empty() && is_array_of(one, move.sources.front().value));
  });
  expect(halo != halos.end(), "has moves, and is not a halo's");
  std::set<int> arrays;
  const auto check_piece = [&](const Piece& piece, const Move& move) {
    const Value& value = program.values[piece.value];
    if (value.buffer != Buffer::workspace) arrays.insert(piece.rank);
    const auto dims = std::ranges::count_if(piece.box.extent, [](Index n) { return n > 1; });
    expect(value.is_list == form.is_on_wire(piece) && value.element == (value.is_list ? form.wire : form.element) &&
               dims <= form.dims && piece.span() <= form.most_elements && count(arrays) <= form.arrays,
           "has a piece that its kernel was not made for");
    expect(are_images(piece.box, move.target.box, halo->periods), "moves points to others than their images");
  };
  for (const Move& move : kernel.moves) {
    expect(form.sums ? move.sources.size() > 1 : move.sources.size() == 1, "has a move that its kernel cannot make");
    check_piece(move.target, move);
    for (const Piece& source : move.sources) check_piece(source, move);
    const Piece& first = move.sources.front();
    expect(!form.sums || (first.value == halo->cells.value && first.box == move.target.box),
           "drops the cells that it adds to");
  }
}

void check_halo_values(const RankMemory& memory) { HaloChecker{memory}.run(); }

}  // namespace wefft
