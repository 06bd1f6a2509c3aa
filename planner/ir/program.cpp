#include "planner/ir/program.hpp"

#include <algorithm>

#include "planner/base/match.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {

Index Piece::offset_of(const Extents& point) const {
  Index result = offset;
  for (int dim = 0; dim < count(point); ++dim) result += (point[dim] - box.lower[dim]) * strides[dim];
  return result;
}

Index Piece::span() const {
  Index last = 0;
  for (int dim = 0; dim < count(strides); ++dim) last += (box.extent[dim] - 1) * strides[dim];
  return last + 1;
}

Order order_by(const Extents& strides) {
  Order order = natural_order(count(strides));
  std::ranges::stable_sort(order, [&](int a, int b) { return strides[a] > strides[b]; });
  return order;
}

Index MapForm::most_pieces() const {
  Index pieces = most_listed_pieces;
  for (const Cut& cut : cuts) pieces *= cut.most_pieces;
  return pieces;
}

StepRange steps_of(const Program& program, Part part) {
  return {part == Part::finish ? program.halo.value().started_steps : 0,
          part == Part::start ? program.halo.value().started_steps : count(program.steps)};
}

std::optional<Transport> link_of(const Program& program) {
  for (const Step& step : program.steps) {
    if (const auto* exchange = std::get_if<ExchangeStep>(&step.work)) return exchange->transport;
  }
  return {};
}

bool waits_for_ranks(const Program& program) {
  return program.ranks > 1 && std::ranges::any_of(program.steps, [](const Step& step) {
           return step.is_exchange() || std::holds_alternative<SignalStep>(step.work);
         });
}

std::vector<std::vector<int>> chunks_of_steps(const Program& program) {
  std::vector<std::vector<int>> groups;
  for (int index = 0; index < count(program.steps); ++index) {
    const Step& step = program.steps[index];
    if (std::holds_alternative<SignalStep>(step.work)) continue;
    // Two exchanges have one label, and their chunks may alternate.
    const auto continued = std::ranges::find_if(groups, [&](const std::vector<int>& group) {
      const Step& first = program.steps[group.front()];
      return first.label == step.label && first.chunks == step.chunks && count(group) == step.chunk;
    });
    (continued == groups.end() ? groups.emplace_back() : *continued).push_back(index);
  }
  return groups;
}

bool leaves_room(const Step& step) {
  const auto* kernel = std::get_if<KernelStep>(&step.work);
  return kernel != nullptr && kernel->most_blocks > 0;
}

Box stored_box(const Sweep& sweep) { return sweep.stored.value_or(sweep.box); }

Box walked_box(const Sweep& sweep) {
  Box box = walks_stored_box(sweep.body) ? stored_box(sweep) : sweep.box;
  if (has_factors(sweep.body) && volume(box) > 0) count_butterflies(transforms_of(sweep.body), box.extent);
  return box;
}

std::vector<Accesses> accesses_of(const Step& step) {
  std::vector<Accesses> all;
  const auto add_moves = [&](const std::vector<Move>& moves, Reach reach) {
    Accesses& accesses = all.emplace_back(Accesses{{}, {}, reach});
    for (const Move& move : moves) {
      for (const Piece& source : move.sources) accesses.reads.push_back(&source);
      accesses.writes.push_back(&move.target);
    }
  };
  const auto add_sweep = [&](const Sweep& sweep) {
    Accesses& accesses = all.emplace_back(Accesses{pointers_to(sweep.load), pointers_to(sweep.store), sweep.reach});
    for (const PortMap& port : sweep.ports) {
      for (const Piece& piece : port.map)
        (is_written(port.port.role) ? accesses.writes : accesses.reads).push_back(&piece);
    }
  };
  match(
      step.work, [&](const KernelStep& kernel) { std::ranges::for_each(kernel.sweeps, add_sweep); },
      [&](const MoveStep& kernel) { add_moves(kernel.moves, kernel.form.reach); },
      [&](const TransferStep& transfer) { add_moves(transfer.moves, Reach::own); },
      [&](const OneOf<LibraryStep, SliceStep> auto& work) {
        all.push_back({pointers_to(work.load), pointers_to(work.store)});
      },
      [&](const ExchangeStep& exchange) {
        Accesses& accesses = all.emplace_back();
        for (const Message& send : exchange.sends) accesses.reads.push_back(&send.piece);
        for (const Message& receive : exchange.receives) accesses.writes.push_back(&receive.piece);
      },
      [](const SignalStep&) {});
  return all;
}

}  // namespace wefft
