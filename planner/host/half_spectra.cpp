#include "planner/host/half_spectra.hpp"

#include "planner/pipeline/outline.hpp"

namespace wefft {
namespace {

constexpr int kRows = 1;
constexpr int kColumns = 2;

void restrict_to(DistributedArray& array, Index points, const Extents& line_strides) {
  const bool is_half = points < array.shape[kRows] * array.shape[kColumns];
  const Index step = line_strides.back();
  const Extents strides{line_strides.front(), is_half ? step : step * array.shape[kColumns],
                        is_half ? step * array.shape[kRows] : step, 1};
  array.shape[kColumns] = ceil_div(points, array.shape[kRows]);
  array.own_strides = std::make_shared<const std::vector<Extents>>(1, strides);
}

}  // namespace

Index points_of(const PortArray& port) {
  return port.port.role == Role::table ? port.array.size(0) / port.port.count : port.array.shape.back();
}

void restrict_to_line(Schedule& folded, const Schedule& line) {
  folded.in_place = line.in_place;
  restrict_to(folded.arrays.front(), line.arrays.front().shape.back(), line.arrays.front().strides_of(0));
  restrict_to(folded.arrays.back(), line.arrays.back().shape.back(), line.arrays.back().strides_of(0));
  for (int number = 0; number < count(folded.ports); ++number) {
    if (!is_field(folded.ports[number].port.role)) continue;
    const PortArray& port = line.ports[number];
    const Index points = points_of(port);
    restrict_to(folded.ports[number].array, points,
                port.port.role == Role::table ? Extents{points, 1} : port.array.strides_of(0));
  }
}

std::vector<Box> parts_within(const Box& box, const DistributedArray& array, Index points) {
  Box whole_columns = array.box(0);
  whole_columns.extent[kColumns] = points / array.shape[kRows];
  Box last_column = whole_columns;
  last_column.lower[kColumns] = whole_columns.extent[kColumns];
  last_column.extent[kColumns] = 1;
  last_column.extent[kRows] = points % array.shape[kRows];
  std::vector<Box> parts{intersect(box, whole_columns), intersect(box, last_column)};
  std::erase_if(parts, [](const Box& part) { return volume(part) == 0; });
  return parts;
}

}  // namespace wefft
