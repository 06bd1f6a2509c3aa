#include "planner/ir/sliced_run.hpp"

#include <algorithm>

#include "planner/ir/strided_bytes.hpp"

namespace wefft {

SlicedRun::SlicedRun(const Schedule& schedule, int node) : first(node), last(node), schedule_(schedule) {
  while (schedule.reads_slices(first)) --first;
  while (schedule.nodes[last].split.alive > 0) ++last;
}

bool SlicedRun::sends(int node) const { return schedule_.nodes[node].is_exchange() || schedule_.redistributes(node); }

bool SlicedRun::has_exchange() const {
  for (int node = first; node < last; ++node) {
    if (sends(node)) return true;
  }
  return false;
}

int SlicedRun::delay_of(int node) const {
  int delay = 0;
  for (int earlier = first; earlier < node; ++earlier)
    delay += sends(earlier) ? schedule_.nodes[earlier].split.alive - 1 : 0;
  return delay;
}

int SlicedRun::lag() const {
  const Split& split = schedule_.nodes[last].split;
  const DistributedArray& source = schedule_.input(first);
  const DistributedArray& result = schedule_.output(last);
  int lag = 0;
  for (int rank : representative_ranks(source, result)) {
    const auto parts_of = [&](const DistributedArray& array) {
      const Piece block = array.block(rank, 0);
      std::vector<StridedBytes> parts;
      for (int part = 0; part < split.parts; ++part)
        parts.emplace_back(block.part(split.part(block.box, part)), array.element);
      return parts;
    };
    const std::vector<StridedBytes> read = parts_of(source);
    const std::vector<StridedBytes> written = parts_of(result);
    for (int part = 0; part < count(written); ++part) {
      for (int later = count(read) - 1; later > part + lag; --later) {
        if (written[part].may_meet(read[later])) lag = later - part;
      }
    }
  }
  return lag;
}

bool SlicedRun::returns_to_source() const {
  const auto is_plain = [](const DistributedArray& array) { return !array.is_packed() && !array.missing; };
  return is_plain(schedule_.input(first)) && is_plain(schedule_.output(last)) && !schedule_.redistributes(last) &&
         lag() <= delay_of(last);
}

}  // namespace wefft
