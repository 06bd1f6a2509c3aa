#include "codegen/piece_tables.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "planner/base/fail.hpp"

namespace wefft {

std::vector<std::vector<int>> piece_tables(const Box& box, const Map& map, const std::vector<int>& dims) {
  std::vector<std::vector<int>> tables;
  Extents radices;
  Index cells = 1;
  for (int dim : dims) {
    std::vector<int>& table = tables.emplace_back(std::max<Index>(1, box.extent[dim]));
    for (const Piece& piece : map) table[piece.box.lower[dim] - box.lower[dim]] = static_cast<int>(cells);
    table.front() = 0;
    const Index intervals = 1 + count(table) - std::count(table.begin(), table.end(), 0);
    if (intervals > std::numeric_limits<int>::max() / cells) {
      fail<OverLimit>("the other ranks' boxes cut one rank's into over 2^31 cells; let more of their faces line up");
    }
    std::partial_sum(table.begin(), table.end(), table.begin());
    radices.push_back(cells);
    cells *= intervals;
  }
  if (dims.empty()) return tables;

  std::vector<int> pieces(cells);
  for (int number = 0; number < count(map); ++number) {
    const Box& part = map[number].box;
    std::vector<int> covered{0};
    for (int level = 0; level < count(dims); ++level) {
      const Index first = part.lower[dims[level]] - box.lower[dims[level]];
      const int last_interval = tables[level][first + part.extent[dims[level]] - 1];
      std::vector<int> finer;
      for (Index interval = tables[level][first]; interval <= last_interval; interval += radices[level]) {
        for (int cell : covered) finer.push_back(cell + static_cast<int>(interval));
      }
      covered = std::move(finer);
    }
    for (int cell : covered) pieces[cell] = number;
  }
  if (dims.size() > 1) {
    tables.push_back(std::move(pieces));
  } else {
    for (int& cell : tables.front()) cell = pieces[cell];
  }
  return tables;
}

}  // namespace wefft
