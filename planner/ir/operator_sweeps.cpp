#include "planner/ir/operator_sweeps.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {

MapForm held_form(const Sweep& sweep) {
  const Apply& apply = *find_node<Apply>(sweep.body);
  MapForm form{apply.element, {}, std::vector<Bound>(sweep.extents.size(), Bound{0, 0}), leading_form(sweep).order};
  std::erase(form.order, 0);
  form.is_held = true;
  form.most_extents = Extents(sweep.extents.size(), 1);
  if (apply.whole_dim()) form.piece_divisor = apply.shape[*apply.whole_dim()];
  return form;
}

Sweep transform_sweep(const Sweep& sweep, bool is_before) {
  const Apply& apply = *find_node<Apply>(sweep.body);
  Sweep plain = sweep;
  plain.body = (is_before ? apply.before : apply.after).value().nodes();
  plain.ports.clear();
  plain.tile.blocks = 1;
  (is_before ? plain.store_form : plain.load_form) = held_form(sweep);
  (is_before ? plain.store : plain.load).clear();
  plain.tile.lines *= std::exchange(plain.tile.fields, 1);
  // With reversed radices, the second transform starts with the points that each thread has at the end of the first.
  if (!is_before) std::ranges::reverse(plain.tile.radices);
  return plain;
}

Reductions::Reductions(const Apply& apply) {
  for (const Port& port : apply.operators.empty() ? std::vector<Port>{} : apply.ports()) {
    if (has_bins(port)) {
      bin_numbers += row_length_of(port);
    } else if (reduces_points(port.role)) {
      numbers += parts_of(port);
    }
  }
}

WholeLines whole_lines(const Apply& apply, int lines) {
  WholeLines layout{.pitch = lines | 1, .offsets = {}};
  const Index slots = layout.pitch * apply.shape[apply.whole_dim().value()];
  const auto room = [&](int arrays, Element element) {
    return round_up(arrays * slots * element.bytes(), kVectorBytes);
  };
  layout.offsets = {room(std::max(apply.inputs(), apply.outputs()), apply.element)};
  for (const Port& port : apply.operators.front()->ports) {
    const Element element{apply.element.precision, port.type == PortType::complex};
    layout.offsets.push_back(layout.offsets.back() + (port.role == Role::scratch ? room(port.count, element) : 0));
  }
  return layout;
}

Tile line_operator_tile(const Apply& apply, const Gpu& gpu) {
  constexpr int kThreads = 128;
  // With so many blocks, some load and store while others compute. Fewer do if rows would be under two sectors.
  constexpr int kResidentBlocks = 4;
  const auto bytes = [&](int lines) { return whole_lines(apply, lines).offsets.back(); };
  const auto is_too_many = [&](int lines) {
    const bool has_long_rows = lines * apply.element.bytes() > 2 * kSectorBytes;
    return bytes(lines) > gpu.shared_bytes_per_block / (has_long_rows ? kResidentBlocks : 1);
  };
  int lines = kThreads;
  while (lines > 1 && is_too_many(lines)) lines /= 2;
  if (is_too_many(lines)) {
    fail<OverLimit>("the lines and scratch of the operator '{}' take {}, and a block has {} of shared memory",
                    apply.operators.front()->name, readable_bytes(bytes(1)),
                    readable_bytes(gpu.shared_bytes_per_block));
  }
  return {.radices = {}, .threads_per_line = kThreads / lines, .lines = lines};
}

}  // namespace wefft
