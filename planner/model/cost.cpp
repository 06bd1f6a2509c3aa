#include "planner/model/cost.hpp"

#include <algorithm>

#include "planner/base/match.hpp"

namespace wefft {
namespace {

Index bytes_of(const Program& program, const Piece& piece) {
  return volume(piece.box) * program.values[piece.value].element.bytes();
}

Index bytes_of(const Program& program, const Map& map) {
  Index bytes = 0;
  for (const Piece& piece : map) bytes += bytes_of(program, piece);
  return bytes;
}

}  // namespace

Cost cost_of(const Program& program, const Step& step) {
  Cost cost;
  const auto add_sweep = [&](const Sweep& sweep) {
    if (find_node<Symmetrize>(sweep.body) != nullptr) return;  // it touches only two planes
    if (!step.totals_sum) ++cost.sweeps;
    if (sweep.reach == Reach::stores || sweep.reach == Reach::loads) ++cost.exchanges;
    for (const PortMap& port : sweep.ports) cost.memory_bytes += step.chunk == 0 ? bytes_of(program, port.map) : 0;
    cost.memory_bytes += bytes_of(program, sweep.load) + bytes_of(program, sweep.store);
    for (const Piece& piece : sweep.reach == Reach::loads ? sweep.load : sweep.store) {
      if (piece.rank != program.rank) cost.sent_bytes += bytes_of(program, piece);
    }
  };
  match(
      step.work, [&](const KernelStep& kernel) { std::ranges::for_each(kernel.sweeps, add_sweep); },
      [&](const MoveStep& kernel) {
        cost.exchanges = kernel.form.reach == Reach::stores ? 1 : 0;
        for (const Move& move : kernel.moves) {
          cost.memory_bytes += bytes_of(program, move.sources) + bytes_of(program, move.target);
          if (move.target.rank != program.rank) cost.sent_bytes += bytes_of(program, move.target);
        }
      },
      [&](const LibraryStep& library) {
        const Index read = bytes_of(program, library.load);
        const Index written = bytes_of(program, library.store);
        cost.sweeps = count(library.transforms);
        cost.memory_bytes = read + written + 2 * std::max(read, written) * (cost.sweeps - 1);
      },
      [&](const ExchangeStep& exchange) {
        cost.exchanges = 1;
        for (const Message& send : exchange.sends) {
          if (send.peer != program.rank) cost.sent_bytes += bytes_of(program, send.piece);
        }
      },
      [](const OneOf<SignalStep, TransferStep, SliceStep> auto&) {});
  if (step.chunk > 0) cost.sweeps = cost.exchanges = 0;
  return cost;
}

Cost cost_of(const Program& program) {
  Cost total;
  for (const Step& step : program.steps) {
    const Cost cost = cost_of(program, step);
    total.sweeps += cost.sweeps;
    total.exchanges += cost.exchanges;
    total.memory_bytes += cost.memory_bytes;
    total.sent_bytes += cost.sent_bytes;
  }
  return total;
}

}  // namespace wefft
