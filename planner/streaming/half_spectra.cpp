#include "planner/streaming/half_spectra.hpp"

#include <algorithm>

#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

constexpr int kRows = 1;
constexpr int kColumns = 2;

void restrict_to(DistributedArray& array, Index points, const Extents& line_strides) {
  const bool is_spectral = std::ranges::find(array.order, kColumns) < std::ranges::find(array.order, kRows);
  const Index step = line_strides.back();
  Extents strides{line_strides.front(), is_spectral ? step : step * array.shape[kColumns],
                  is_spectral ? step * array.shape[kRows] : step};
  strides.resize(array.shape.size(), 1);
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
    const PortArray& port = line.ports[number];
    if (is_field(port.port.role)) restrict_to(folded.ports[number].array, points_of(port), port.array.strides_of(0));
  }
}

void lay_out_tables(Schedule& folded, const Schedule& line) {
  for (int number = 0; number < count(folded.ports); ++number) {
    const PortArray& port = line.ports[number];
    if (port.port.role == Role::table) restrict_to(folded.ports[number].array, points_of(port), {points_of(port), 1});
  }
}

std::vector<Box> parts_within(const Box& box, const DistributedArray& array, Index points) {
  Box whole_columns = array.box(0);
  whole_columns.extent[kColumns] = points / array.shape[kRows];
  Box last_column = whole_columns;
  last_column.lower[kColumns] = whole_columns.extent[kColumns];
  last_column.extent[kColumns] = 1;
  last_column.extent[kRows] = points % array.shape[kRows];
  // In a tile, each member has all columns.
  Box members = box;
  if (array.order.front() == 0) members.extent.front() = 1;
  std::vector<Box> parts;
  for (; members.lower.front() < box.lower.front() + box.extent.front();
       members.lower.front() += members.extent.front())
    parts.insert(parts.end(), {intersect(members, whole_columns), intersect(members, last_column)});
  std::erase_if(parts, [](const Box& part) { return volume(part) == 0; });
  return parts;
}

}  // namespace wefft
