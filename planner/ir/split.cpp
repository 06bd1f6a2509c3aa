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
    const std::optional<Shuffle>& dealt = split.shuffle;
    const Index step = dealt ? dealt->thickness * (units == dealt->length ? dealt->blocks : 1) : split.multiple;
    const auto start_of = [&](Index one) {
      const Index all = ceil_div(units, step);
      const Index start = split.tapers && one < split.parts ? all - (all >> one) : block_start(all, split.parts, one);
      return std::min(units, step * start);
    };
    box.lower[split.dim] += unit * start_of(index);
    box.extent[split.dim] = unit * (start_of(index + 1) - start_of(index));
  };
  cut(*this);
  std::for_each(outer.rbegin(), outer.rend(), cut);
  return box;
}

Extents Split::part_extents(const Extents& blocks) const {
  const Split along_line{.parts = parts, .multiple = multiple, .tapers = tapers, .shuffle = shuffle};
  Extents extents;
  for (Index block : blocks) {
    for (Index number = 0; number < parts; ++number) {
      const Index extent = along_line.part({{0}, {block}}, number).extent.front();
      if (extent > 0 && !contains(extents, extent)) extents.push_back(extent);
    }
  }
  return extents;
}

Box Split::of_step(const Box& box, int step) const {
  const Box whole = part(box, part_of(step));
  return is_in_head(step) ? Split{head.dim, head.chunks}.part(whole, step) : whole;
}

}  // namespace wefft
