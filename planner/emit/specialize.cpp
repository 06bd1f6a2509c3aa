// From the schedule of all ranks to the program of one.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "planner/base/fail.hpp"
#include "planner/emit/sequence.hpp"
#include "planner/emit/turns.hpp"
#include "planner/ir/library_layout.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/planner.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

std::string transform_word(const Transform& transform) {
  const bool forward = transform.direction == Direction::forward;
  return transform.is_real ? (forward ? "r2c" : "c2r") : (forward ? "fft" : "ifft");
}

// Empty unless the body computes a DCT, a DST or a half-complex transform, or an end of one.
std::string formula_word(const Body& body) {
  const auto* prologue = find_node<Prologue>(body);
  const auto* epilogue = find_node<Epilogue>(body);
  if (prologue != nullptr && prologue->formula == Kind::halfcomplex) return "hc2r";
  if (epilogue != nullptr && epilogue->formula == Kind::halfcomplex) return "r2hc";
  const LineEnd* end = first_end_of(body);
  return end == nullptr || end->formula == Kind::none ? "" : std::string(name_of(end->formula));
}

// The part of a box that a chunk has.
Box chunk_of(Box box, const Chunks& chunks, int chunk) {
  const GridSide split{chunks.parts};
  const Index length = box.extent[chunks.dim];
  box.lower[chunks.dim] += split.block_start(length, chunk);
  box.extent[chunks.dim] = split.block_start(length, chunk + 1) - split.block_start(length, chunk);
  return box;
}

// Every piece spans its block or message along the dimension of the chunks. False if nothing is left of it.
bool keep_chunk(Piece& piece, const Chunks& chunks, int chunk) {
  if (chunks.parts == 1) return true;
  Box part = chunk_of(piece.box, chunks, chunk);
  piece.offset = piece.offset_of(part.lower);
  piece.box = std::move(part);
  return volume(piece.box) > 0;
}

Map without_missing(Map map, const MapForm& form) {
  if (!form.missing) return map;
  Map kept;
  for (const Piece& piece : map) {
    Box rest = piece.box;
    const Box missing = intersect(rest, *form.missing);
    if (volume(missing) == 0) kept.push_back(piece);
    for (int dim = count(rest.lower) - 1; dim > 0 && volume(missing) > 0; --dim) {
      rest.extent[dim] -= missing.extent[dim];
      if (volume(rest) > 0) kept.push_back(piece.part(rest));
      rest.lower[dim] = missing.lower[dim];
      rest.extent[dim] = missing.extent[dim];
    }
  }
  return kept;
}

std::string transform_label(const Body& body) {
  const Transform& transform = *find_node<Transform>(body);
  const std::string formula = formula_word(body);
  return fmt::format("{} axis {}", formula.empty() ? transform_word(transform) : formula, transform.dim - 1);
}

std::string operators_label(const Apply& apply) {
  std::vector<std::string> parts;
  if (apply.before) parts.push_back(transform_label(apply.before->nodes()));
  // A kernel's name is also that of its file.
  const std::string& first = apply.operators.front()->name;
  parts.push_back(apply.operators.size() == 1 ? first : fmt::format("{} to {}", first, apply.operators.back()->name));
  if (apply.after) parts.push_back(transform_label(apply.after->nodes()));
  return fmt::format("{}", fmt::join(parts, " then "));
}

// The numbers of the values that are not in a schedule's own chain.
struct SideValues {
  int first_port = 0;
  /// Of each total's chain.
  std::vector<int> first_of_totals = {};
  /// By array and slice.
  std::map<std::pair<int, int>, int> slices = {};
  std::shared_ptr<const std::vector<WaveVector>> wave_vectors = {};
};

class Specializer {
 public:
  Specializer(const Schedule& schedule, int rank, int first_value, const SideValues& side)
      : schedule_(schedule), rank_(rank), first_value_(first_value), side_(side) {}

  std::vector<Step> steps(std::vector<Step> earlier) {
    Sequence sequence(schedule_, rank_, std::move(earlier));
    for (int index = 0; index < count(schedule_.operations); ++index) {
      chunks_ = schedule_.operations[index].chunks;
      for (chunk_ = 0; chunk_ < chunks_.parts; ++chunk_) {
        Step& step = sequence.steps[sequence.step_of(index, chunk_)];
        step.totals_sum = first_value_ > 0;
        switch (schedule_.operations[index].kind) {
          case OperationKind::kernel: add_sweep(index, step); break;
          case OperationKind::library: make_library(index, step); break;
          case OperationKind::exchange: make_exchange(index, step); break;
        }
      }
    }
    return std::move(sequence.steps);
  }

 private:
  const DistributedArray& array(int index) const { return schedule_.arrays[index]; }
  int value(int index) const { return first_value_ + index; }
  bool is_peer(int rank) const { return schedule_.links.peers.joins(rank_, rank); }

  Map in_chunk(Map map) const {
    Map kept;
    for (Piece& piece : map) {
      if (keep_chunk(piece, chunks_, chunk_)) kept.push_back(std::move(piece));
    }
    return kept;
  }

  // Of this chunk of the array `index`.
  Map in_chunk(Map map, int index) const {
    map = in_chunk(std::move(map));
    if (!schedule_.is_slice(index) || map.empty()) return map;
    map.front().value = side_.slices.at({index, chunk_});
    map.front().offset = 0;
    return map;
  }

  Map store_map(int index) const {
    if (!schedule_.bypasses(index))
      return array(index + 1).map(schedule_.kernel_distribution(index), rank_, value(index + 1));
    const DistributedArray& received = array(index + 2);
    Map pieces;
    for (Message& message : array(index + 1).messages(received.distribution, rank_, value(index + 1))) {
      Piece& piece = pieces.emplace_back(std::move(message.piece));
      if (!is_peer(message.peer)) continue;
      piece.rank = message.peer;
      piece.value = value(index + 2);
      piece.offset = received.message_offset(array(index + 1).distribution, piece.box, message.peer);
    }
    return pieces;
  }

  std::string sweep_label(int index, const Sweep& sweep) const {
    if (find_node<Symmetrize>(sweep.body) != nullptr) return "symmetrize";
    if (const auto* apply = find_node<Apply>(sweep.body)) return operators_label(*apply);
    if (find_node<Transform>(sweep.body) != nullptr) return transform_label(sweep.body);
    const std::string formula = formula_word(sweep.body);
    if (const LineEnd* end = first_end_of(sweep.body)) {
      const bool feeds = find_node<Prologue>(sweep.body) != nullptr;
      if (end->selection && end->selection->sorted) return "sort modes";
      const std::string verb = !formula.empty() ? (feeds ? "begin " : "finish ") + formula
                               : end->selection ? (feeds ? "scatter" : "gather")
                                                : (feeds ? "pad" : "truncate");
      return fmt::format("{} axis {}", verb, end->dim - 1);
    }
    const auto is_exchange = [&](int other) {
      return other >= 0 && other < count(schedule_.operations) && schedule_.operations[other].is_exchange();
    };
    if (schedule_.redistributes(index)) return "redistribute";
    if (is_exchange(index + 1)) return "pack";
    if (is_exchange(index - 1)) return "unpack";
    return sweep.body.empty() ? "copy" : "scale";
  }

  void add_sweep(int index, Step& step) const {
    const Distribution& here = schedule_.kernel_distribution(index);
    Sweep sweep = schedule_.sweep_form(index);
    sweep.box = chunk_of(block_of(array(index).shape, here, rank_), chunks_, chunk_);
    if (array(index + 1).shape != array(index).shape) {
      sweep.stored = chunk_of(block_of(array(index + 1).shape, here, rank_), chunks_, chunk_);
    }
    sweep.rank = rank_;
    sweep.load = without_missing(in_chunk(array(index).map(here, rank_, value(index)), index), sweep.load_form);
    sweep.store = without_missing(in_chunk(store_map(index), index + 1), sweep.store_form);
    for (PortMap& port : sweep.ports) {
      const DistributedArray& held = schedule_.array_of_port(port.number);
      const std::optional<int> total = schedule_.ports[port.number].total;
      port.map =
          held.map(held.distribution, rank_, total ? side_.first_of_totals[*total] : side_.first_port + port.number);
    }
    if (const auto* apply = find_node<Apply>(sweep.body); apply != nullptr && apply->is_sphere) {
      sweep.wave_vectors = side_.wave_vectors;
    }
    step.label += (step.label.empty() ? "" : " and ") + sweep_label(index, sweep);
    auto& kernel = std::get<KernelStep>(step.work);
    if (kernel.sweeps.empty()) kernel.lead_planes = schedule_.operations[index].lead_planes;
    sweep.discards_source = !kernel.sweeps.empty() && schedule_.places[index] != schedule_.places[index + 1];
    kernel.sweeps.push_back(std::move(sweep));
  }

  void make_library(int index, Step& step) const {
    const Body& body = schedule_.operations[index].body;
    LibraryStep library;
    for (const BodyNode& node : body) library.transforms.push_back(std::get<Transform>(node));
    library.load = in_chunk(array(index).map(array(index).distribution, rank_, value(index)));
    library.store = in_chunk(array(index + 1).map(array(index).distribution, rank_, value(index + 1)));
    const auto repeat = [&](const std::vector<int>& dims) {
      if (dims.empty() || library.load.empty()) return Repeat{};
      Repeat result{1, library.load[0].strides[dims.back()], library.store[0].strides[dims.back()]};
      for (int dim : dims) result.count *= library.load[0].box.extent[dim];
      return result;
    };
    const LibraryBatching batching = library_batching(array(index), body, array(index + 1)).value();
    library.batch = repeat(batching.batch_dims);
    library.loop = repeat(batching.loop_dims);
    step.label =
        fmt::format("cufft {} {}", transform_word(library.transforms.back()), body.size() > 1 ? "axes" : "axis");
    for (const Transform& transform : library.transforms) step.label += fmt::format(" {}", transform.dim - 1);
    step.work = std::move(library);
  }

  // Those of the array `own`, which go to or come from the ranks of the array `other`.
  std::vector<Message> messages(int exchange, int own, int other) const {
    std::vector<Message> all = array(own).messages(array(other).distribution, rank_, value(own));
    if (own == exchange) all = in_turns(std::move(all), rank_);
    std::vector<Message> kept;
    for (Message& message : all) {
      if (schedule_.operations[exchange].bypassed && is_peer(message.peer)) continue;
      if (keep_chunk(message.piece, chunks_, chunk_)) kept.push_back(std::move(message));
    }
    return kept;
  }

  void make_exchange(int index, Step& step) const {
    const Transport link = schedule_.links.link;
    step.label = fmt::format("{} exchange", name_of(link));
    step.work = ExchangeStep{link, messages(index, index, index + 1), messages(index, index + 1, index)};
  }

  const Schedule& schedule_;
  int rank_;
  int first_value_;
  const SideValues& side_;
  // Of the step that is being made.
  Chunks chunks_;
  int chunk_ = 0;
};

void add_values(Program& program, const Schedule& schedule) {
  const bool is_total = !program.values.empty();
  const int last = count(schedule.arrays) - 1;
  for (int index = 0; index <= last; ++index) {
    const DistributedArray& array = schedule.arrays[index];
    const Place& place = schedule.places[index];
    const std::string name = is_total || (index > 0 && index < last) ? fmt::format("v{}", count(program.values))
                             : index == 0                            ? "source"
                                                                     : "result";
    const bool by_peers =
        index > 0 && (schedule.stores_to_peers(index - 1) || schedule.operations[index - 1].reaches_peers);
    program.values.push_back({name, array.element, array.box(program.rank), array.size(program.rank), place.buffer,
                              place.byte_offset, by_peers});
    program.values.back().lacks = array.missing_points(program.rank);
    program.largest_block_bytes = std::max(program.largest_block_bytes, array.most_bytes());
  }
}

// They are numbered in the order in which they take their room.
void add_slices(Program& program, const Schedule& schedule, SideValues& side) {
  for (int first = 1, end = 1; first < count(schedule.arrays); first = ++end) {
    while (schedule.is_slice(end)) ++end;
    if (end == first) continue;
    const Chunks& chunks = schedule.operations[first].chunks;
    for (int slice = 0; slice < chunks.parts; ++slice) {
      for (int index = first; index < end; ++index) {
        const DistributedArray& array = schedule.arrays[index];
        Value& whole = program.values[index];
        Value part{whole.name + "'", whole.element, chunk_of(whole.box, chunks, slice)};
        part.size =
            volume(part.box) == 0 ? 0 : part.box.extent[chunks.dim] * array.strides_of(program.rank)[chunks.dim];
        part.buffer = whole.buffer;
        part.byte_offset = whole.byte_offset + slice % 2 * schedule.odd_slice_offset;
        whole.slices = chunks.parts;
        whole.size = slice == 0 ? part.size : whole.size;
        side.slices[{index, slice}] = count(program.values);
        program.values.push_back(std::move(part));
      }
    }
  }
}

bool applies_on_sphere(const Operation& operation) {
  const auto* apply = find_node<Apply>(operation.body);
  return apply != nullptr && apply->is_sphere;
}

}  // namespace

Program make_program(const Blueprint& blueprint, Direction direction, int rank) {
  const int ranks = blueprint.machine.ranks;
  validate_rank(rank, ranks);
  if (blueprint.problem.halo) return make_halo_program(blueprint, direction, rank);
  require_direction(blueprint.problem, direction);
  const Schedule& schedule = blueprint.schedule(direction);
  Program program;
  program.rank = rank;
  program.ranks = ranks;
  program.direction = direction;
  program.shares_graph = schedule.shares_graph;
  program.may_overwrite_source = schedule.may_overwrite_source;

  add_values(program, schedule);
  SideValues side{.first_port = count(program.values)};
  for (int number = 0; number < count(schedule.ports); ++number) {
    const DistributedArray& array = schedule.ports[number].array;
    program.values.push_back(
        {schedule.ports[number].port.name, array.element, array.box(rank), array.size(rank), Buffer::port});
    program.values.back().port = number;
  }
  for (const Schedule& total : schedule.totals) {
    side.first_of_totals.push_back(count(program.values));
    add_values(program, total);
  }
  add_slices(program, schedule, side);
  program.values_after_result = count(program.values) - side.first_port;
  if (std::ranges::any_of(schedule.operations, applies_on_sphere)) {
    side.wave_vectors = std::make_shared<const std::vector<WaveVector>>(
        wave_vectors_of(blueprint.problem, blueprint.choices.grid, rank));
  }
  program.source_bytes = schedule.source_bytes(rank);
  program.target_bytes = schedule.in_place ? program.source_bytes : schedule.arrays.back().bytes(rank);
  program.workspace_bytes = schedule.workspace_bytes;
  program.steps = Specializer(schedule, rank, 0, side).steps({});
  for (int total = 0; total < count(schedule.totals); ++total) {
    program.steps =
        Specializer(schedule.totals[total], rank, side.first_of_totals[total], side).steps(std::move(program.steps));
  }
  return program;
}

}  // namespace wefft
