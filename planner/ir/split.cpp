#include "planner/ir/split.hpp"

namespace wefft {

Index Split::all_parts() const {
  Index all = parts;
  for (const Split& slower : outer) all *= slower.parts;
  return all;
}

Index Split::parts_along(int along) const {
  const auto slower = std::ranges::find(outer, along, &Split::dim);
  return along == dim ? parts : slower != outer.end() ? slower->parts : 1;
}

Box Split::part(Box box, Index number, const Extents& grain) const {
  const auto cut = [&](const Split& split) {
    const Index index = number % split.parts;
    number /= split.parts;
    const Index unit = grain.empty() ? 1 : grain[split.dim];
    if (unit == 0) return;
    const Index units = box.extent[split.dim] / unit;
    const auto start_of = [&](Index one) {
      return std::min(units, split.multiple * block_start(ceil_div(units, split.multiple), split.parts, one));
    };
    box.lower[split.dim] += unit * start_of(index);
    box.extent[split.dim] = unit * (start_of(index + 1) - start_of(index));
  };
  cut(*this);
  std::for_each(outer.rbegin(), outer.rend(), cut);
  return box;
}

Extents Split::part_extents(const Extents& blocks) const {
  const Split along_line{.parts = parts, .multiple = multiple};
  Extents extents;
  for (Index block : blocks) {
    const Index last = std::min(parts, ceil_div(block, multiple)) - 1;
    // The thicker parts come first, and the last may end early.
    for (Index number : {Index{0}, std::max<Index>(0, last - 1), last})
      extents.push_back(along_line.part({{0}, {block}}, number).extent.front());
  }
  return extents;
}

std::optional<int> Split::chunk_of(int step) const {
  return step < head.parts * head.chunks ? std::optional(step / head.parts) : std::nullopt;
}

Box Split::of_step(const Box& box, int step) const {
  const Box whole = part(box, part_of(step));
  const std::optional<int> chunk = chunk_of(step);
  return chunk ? Split{head.dim, head.chunks}.part(whole, *chunk) : whole;
}

}  // namespace wefft
