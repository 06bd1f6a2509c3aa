// From the schedule of all ranks to the program of one.
#include <algorithm>

#include "planner/fail.hpp"
#include "planner/library_layout.hpp"
#include "planner/names.hpp"
#include "planner/planner.hpp"
#include "planner/validate.hpp"

namespace wefft {
namespace {

std::string transform_word(const Transform& transform) {
  const bool forward = transform.direction == Direction::forward;
  return transform.is_real ? (forward ? "r2c" : "c2r") : (forward ? "fft" : "ifft");
}

class Specializer {
 public:
  Specializer(const Schedule& schedule, Transport transport, int rank)
      : schedule_(schedule), transport_(transport), rank_(rank) {}

  std::vector<Step> steps() {
    for (int index = 0; index < count(schedule_.operations); ++index) {
      const bool second_half = index > 0 && schedule_.operations[index - 1].lead_planes > 0;
      if (!second_half) start_step(index);
      step_of_.push_back(count(steps_) - 1);
      Step& step = steps_.back();
      switch (schedule_.operations[index].kind) {
        case OperationKind::kernel: add_sweep(index, step); break;
        case OperationKind::library: make_library(index, step); break;
        case OperationKind::exchange: make_exchange(index, step); break;
      }
    }
    return std::move(steps_);
  }

 private:
  const DistributedArray& array(int index) const { return schedule_.arrays[index]; }

  // Whether each rank reads the operation's input from its peers' memory.
  bool fetches(int index) const {
    const Operation& operation = schedule_.operations[index];
    return operation.pulls || (operation.kind == OperationKind::exchange && transport_ == Transport::copy);
  }

  // Of each rank whose block of one array meets this rank's block of another.
  void wait_for_previous_step(Step& step, int rank_array, int peer_array) const {
    const DistributedArray& theirs = array(peer_array);
    const Box own = block_of(theirs.shape, array(rank_array).distribution, rank_);
    for (const Overlap& peer : owners_of(own, theirs.shape, theirs.distribution)) {
      if (peer.rank != rank_) step.after.push_back({peer.rank, count(steps_) - 1});
    }
  }

  void start_step(int index) {
    Step step;
    if (index > 0) {
      step.after.push_back({rank_, count(steps_) - 1});
      // For the ranks that write this rank's input, that still read what it had, or that hold what it loads.
      const int last = index - 1;
      if (schedule_.stores_to_peers(last)) wait_for_previous_step(step, index, last);
      if (fetches(last)) wait_for_previous_step(step, last, index);
      if (fetches(index)) wait_for_previous_step(step, index + 1, index);
    }
    steps_.push_back(std::move(step));
  }

  // A store into a peer waits until the peer has read what was there.
  void wait_for_room(int index, const Map& store, Step& step) const {
    int earlier = index;
    while (earlier >= 0 && schedule_.places[earlier] != schedule_.places[index + 1]) --earlier;
    if (earlier < 0) return;
    for (const Piece& piece : store) {
      if (piece.rank != rank_) step.after.push_back({piece.rank, step_of_[earlier]});
    }
  }

  std::string sweep_label(int index, const Sweep& sweep) const {
    if (find_node<Symmetrize>(sweep.body) != nullptr) return "symmetrize";
    if (const auto* transform = find_node<Transform>(sweep.body)) {
      return fmt::format("{} axis {}", transform_word(*transform), transform->dim - 1);
    }
    const auto is_exchange = [&](int other) {
      return other >= 0 && other < count(schedule_.operations) &&
             schedule_.operations[other].kind == OperationKind::exchange;
    };
    if (schedule_.redistributes(index)) return "redistribute";
    if (is_exchange(index + 1)) return "pack";
    if (is_exchange(index - 1)) return "unpack";
    return sweep.body.empty() ? "copy" : "scale";
  }

  void add_sweep(int index, Step& step) const {
    const Distribution& here = schedule_.kernel_distribution(index);
    Sweep sweep = schedule_.sweep_form(index);
    sweep.box = block_of(array(index).shape, here, rank_);
    sweep.load = array(index).map(here, rank_, index);
    sweep.store = array(index + 1).map(here, rank_, index + 1);
    wait_for_room(index, sweep.store, step);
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
    library.load = array(index).map(array(index).distribution, rank_, index);
    library.store = array(index + 1).map(array(index).distribution, rank_, index + 1);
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

  void make_exchange(int index, Step& step) const {
    step.label = fmt::format("{} exchange", name_of(transport_));
    step.work = ExchangeStep{transport_, array(index).messages(array(index + 1).distribution, rank_, index),
                             array(index + 1).messages(array(index).distribution, rank_, index + 1)};
  }

  const Schedule& schedule_;
  Transport transport_;
  int rank_;
  std::vector<Step> steps_;
  std::vector<int> step_of_;
};

}  // namespace

Program make_program(const Blueprint& blueprint, Direction direction, int rank) {
  const int ranks = blueprint.machine.ranks;
  validate_rank(rank, ranks);
  const Schedule& schedule = blueprint.schedule(direction);
  Program program;
  program.rank = rank;
  program.ranks = ranks;
  program.direction = direction;
  program.shares_graph = schedule.shares_graph;
  program.may_overwrite_source = schedule.may_overwrite_source;

  const int last = count(schedule.arrays) - 1;
  for (int index = 0; index <= last; ++index) {
    const DistributedArray& array = schedule.arrays[index];
    const Place& place = schedule.places[index];
    const std::string name = index == 0 ? "source" : index == last ? "result" : fmt::format("v{}", index);
    program.values.push_back({name, array.element, array.box(rank), array.size(rank), place.buffer, place.byte_offset});
    program.largest_block_bytes = std::max(program.largest_block_bytes, array.most_bytes());
  }
  program.source_bytes = schedule.source_bytes(rank);
  program.target_bytes = schedule.in_place ? program.source_bytes : schedule.arrays.back().bytes(rank);
  program.workspace_bytes = schedule.workspace_bytes;
  program.steps = Specializer(schedule, blueprint.choices.transport, rank).steps();
  return program;
}

}  // namespace wefft
