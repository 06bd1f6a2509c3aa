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
    const Index start = block_start(units, split.parts, index);
    box.lower[split.dim] += unit * start;
    box.extent[split.dim] = unit * (block_start(units, split.parts, index + 1) - start);
  };
  cut(*this);
  std::for_each(outer.rbegin(), outer.rend(), cut);
  return box;
}

}  // namespace wefft
