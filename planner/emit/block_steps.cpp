#include "planner/emit/block_steps.hpp"

#include "planner/emit/turns.hpp"
#include "planner/ir/library_layout.hpp"
#include "planner/problem/port_roles.hpp"

namespace wefft {

bool BlockSteps::is_sliced(int value) const {
  return value == node_.inputs.front() ? schedule_.reads_slices(index_) : node_.split.alive > 0;
}

DistributedArray BlockSteps::array_of(int value) const {
  const DistributedArray& whole = schedule_.values[value].array;
  const std::optional<Shuffle>& shuffle = node_.split.shuffle;
  return shuffle && is_sliced(value) ? whole.slice(*shuffle, step_) : whole;
}

Box BlockSteps::own_part(const Box& box, int value) const {
  return node_.split.shuffle && is_sliced(value) ? box : node_.split.of_step(box, step_);
}

// Every piece spans its block or message along the dimensions that are split.
bool BlockSteps::keep_part(Piece& piece, int value, bool is_message) const {
  const Split& split = node_.split;
  const Box points = own_part(piece.box, value);
  if (volume(points) == 0) return false;
  piece.value = values_.number_of(value);
  if (is_sliced(value)) {
    if (!split.shuffle) piece = schedule_.values[value].array.in_slice(piece, split, split.part_of(step_), is_message);
    piece.value = values_.number_of(value, split.part_of(step_));
  }
  piece = piece.part(points);
  return true;
}

Map BlockSteps::map_of(int value) const {
  const DistributedArray array = array_of(value);
  Map kept;
  for (Piece& piece : array.map(schedule_.kernel_distribution(index_), rank_, 0)) {
    if (keep_part(piece, value)) kept.push_back(std::move(piece));
  }
  return array.with_spill(array.without_missing(std::move(kept)));
}

// The messages for peers go where they would arrive.
Map BlockSteps::bypassing_map() const {
  const DistributedArray sent = array_of(node_.outputs.front());
  const DistributedArray received = array_of(schedule_.nodes[index_ + 1].outputs.front());
  Map kept;
  for (auto& [peer, piece] : sent.messages(received.distribution, rank_, 0)) {
    const bool is_peer = schedule_.links.peers.joins(rank_, peer);
    if (is_peer) {
      piece.rank = peer;
      piece.offset = received.message_offset(sent.distribution, piece.box, peer);
    }
    if (keep_part(piece, schedule_.nodes[index_ + (is_peer ? 1 : 0)].outputs.front(), true))
      kept.push_back(std::move(piece));
  }
  return kept;
}

void BlockSteps::map_ports(Sweep& sweep) const {
  const Box block = block_of(schedule_.input(index_).shape, schedule_.kernel_distribution(index_), rank_);
  sweep.continues_reductions = without_batch(sweep.box).lower != without_batch(block).lower;
  Index earlier_shares = 0;
  for (PortMap& port : sweep.ports) {
    const int operand = schedule_.operand_for(index_, port.port);
    const DistributedArray& array = schedule_.values[operand].array;
    const Piece piece = array.block(rank_, values_.number_of(operand));
    Box points = piece.box;
    if (is_field(port.port.role) && volume(sweep.box) == 0) continue;
    if (is_field(port.port.role)) {
      points = node_.split.of_step(points, step_);
      // Only a kernel with one field is cut along the batch.
      const bool has_members = is_field_of_members(port.port.role) && sweep.box.extent[0] < block.extent[0];
      points.lower[0] = has_members ? sweep.box.lower[0] * port.port.count : 0;
      points.extent[0] = has_members ? sweep.box.extent[0] * port.port.count : piece.box.extent[0];
    } else if (schedule_.values[operand].kind == ValueKind::shares) {
      points.extent.back() = schedule_.ports[port.number].array.shape.back();
      points.lower.back() = std::exchange(earlier_shares, earlier_shares + points.extent.back());
    }
    if (volume(points) > 0) port.map = array.without_missing({piece.part(points)});
  }
}

Sweep BlockSteps::sweep() const {
  const int input = node_.inputs.front();
  const int output = node_.outputs.front();
  const auto box_in = [&](int value) {
    return own_part(block_of(array_of(value).shape, schedule_.kernel_distribution(index_), rank_), value);
  };
  Sweep sweep = schedule_.sweep_form(index_);
  sweep.rank = rank_;
  sweep.box = box_in(input);
  if (schedule_.output(index_).shape != schedule_.input(index_).shape || node_.split.shuffle)
    sweep.stored = box_in(output);
  if (!sweep.load_form.is_held) sweep.load = map_of(input);
  sweep.store = schedule_.bypasses(index_) ? bypassing_map() : map_of(output);
  sweep.discards_source =
      schedule_.is_second_half(index_) && !schedule_.values[input].place.overlaps(schedule_.values[output].place);
  map_ports(sweep);
  return sweep;
}

LibraryStep BlockSteps::library() const {
  LibraryStep step;
  step.transforms = std::get<LibraryNode>(node_.work).transforms;
  step.load = map_of(node_.inputs.front());
  step.store = map_of(node_.outputs.front());
  const auto repeat = [&](const std::vector<int>& dims) {
    if (dims.empty() || step.load.empty()) return Repeat{};
    Repeat result{1, step.load[0].strides[dims.back()], step.store[0].strides[dims.back()]};
    for (int dim : dims) result.count *= step.load[0].box.extent[dim];
    return result;
  };
  const LibraryBatching batching =
      library_batching(schedule_.input(index_), step.transforms, schedule_.output(index_)).value();
  step.batch = repeat(batching.batch_dims);
  step.loop = repeat(batching.loop_dims);
  return step;
}

// The messages of the value `own`, which go to or come from the ranks of the value `other`.
std::vector<Message> BlockSteps::messages(int own, int other) const {
  std::vector<Message> all = array_of(own).messages(schedule_.values[other].array.distribution, rank_, 0);
  if (own == node_.inputs.front()) all = in_turns(std::move(all), rank_);
  std::vector<Message> kept;
  for (Message& message : all) {
    if (node_.is_bypassed() && schedule_.links.peers.joins(rank_, message.peer)) continue;
    if (keep_part(message.piece, own, true)) kept.push_back(std::move(message));
  }
  return kept;
}

ExchangeStep BlockSteps::exchange() const {
  const int sent = node_.inputs.front();
  const int received = node_.outputs.front();
  return {schedule_.links.link, messages(sent, received), messages(received, sent)};
}

}  // namespace wefft
