#include "planner/emit/streaming_steps.hpp"

namespace wefft {
namespace {

// The pieces of a whole array that have the points of a slice. On the host each is dense in the slice, for staging.
Map pieces_outside(const GlobalValue& whole, const LocalValues& values, int value, const Piece& slice) {
  const DistributedArray& array = whole.array;
  Map blocks;
  const Box box = intersect(slice.box, {Extents(array.shape.size()), array.shape});
  for (const Overlap& owner : owners_of(box, array.shape, array.distribution)) {
    blocks.push_back(array.block(owner.rank, values.number_of(value, owner.rank)).part(owner.box));
    blocks.back().rank = 0;
  }
  Map pieces;
  for (const Piece& piece : array.without_missing(std::move(blocks))) {
    // A half spectrum has only some of the columns that each member has in the slice.
    const Index members = whole.on_host && slice.part(piece.box).span() != volume(piece.box) ? piece.box.extent[0] : 1;
    for (Index member = 0; member < members; ++member)
      pieces.push_back(piece.part(Split{0, members}.part(piece.box, member)));
  }
  return pieces;
}

}  // namespace

TransferStep transfer_step(const Schedule& schedule, const LocalValues& values, int node, int part) {
  const Node& transfer = schedule.nodes[node];
  TransferStep step{Turn(schedule, transfer.split, part).gpu, std::get<TransferNode>(transfer.work).is_upload};
  for (int operand = 0; operand < count(transfer.inputs); ++operand) {
    const int whole = (step.is_upload ? transfer.inputs : transfer.outputs)[operand];
    const Piece slice = values.slice((step.is_upload ? transfer.outputs : transfer.inputs)[operand], part);
    if (volume(slice.box) == 0) continue;
    for (const Piece& outside : pieces_outside(schedule.values[whole], values, whole, slice)) {
      const Piece inside = slice.part(outside.box);
      step.moves.push_back(step.is_upload ? Move{inside, {outside}} : Move{outside, {inside}});
    }
  }
  return step;
}

SliceStep slice_step(const Schedule& schedule, const LocalValues& values, int node, int part,
                     const TransferStep& upload) {
  const Node& own = schedule.nodes[node];
  const auto& [round, extents] = std::get<SliceNode>(own.work);
  SliceStep step{upload.gpu, round, own.split.part({Extents(extents.size()), extents}, part)};
  for (const Move& move : upload.moves) step.load.push_back(move.target);
  for (int value : schedule.nodes[node + 1].inputs) {
    if (const Piece slice = values.slice(value, part); volume(slice.box) > 0) step.store.push_back(slice);
  }
  return step;
}

}  // namespace wefft
