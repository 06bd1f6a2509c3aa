#include "planner/problem/sphere_columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "planner/base/fail.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

constexpr Index kMostCrossSection = Index{1} << 24;
// Where lists share columns, every rank plans a message between each pair of ranks.
constexpr int kMostRanksThatShareColumns = 4096;
constexpr double kLargestCoordinate = 1 << 29;
// Modes on the surface are inside, whichever way rounding goes, so that shells of equal length stay whole.
constexpr double kSurfaceTolerance = 1e-12;

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// Takes floating point, since the modes of a cutoff that is being refused can be beyond any integer.
void require_fit(const Problem& problem, int dim, double lowest, double highest, bool is_half) {
  if (is_half) lowest = -(highest = std::max(highest, -lowest));
  const auto length = static_cast<double>(problem.shape[dim - 1]);
  if (!(highest - lowest < length)) {
    fail<BadRequest>(
        "the sphere is too large for the grid {}: along axis {} its modes {:+} and {:+} would collide or wrap around; "
        "give that axis {} points or more, or make the sphere smaller",
        shape_text(problem.shape), dim - 1, highest, lowest, highest - lowest + 1);
  }
  if (std::max(highest, -lowest) > kLargestCoordinate) {
    fail<BadRequest>("along axis {} the sphere has modes beyond the limit of 2^29", dim - 1);
  }
}

void require_small_enough(const CrossSection& section) {
  if (section.size() > kMostCrossSection) {
    fail<BadRequest>(
        "the sphere's cross-section spans {} columns, and the limit is 2^24; make it smaller, or transform the whole "
        "grid",
        section.size());
  }
}

// Gives each column its place in a stable sort by a key from 0 up. It is a counting sort, since there are millions.
template <class Key>
std::vector<int> places_by(const std::vector<Column>& columns, Key key) {
  std::vector<int> next(key(std::ranges::max(columns, {}, key)) + 1);
  for (const Column& column : columns) ++next[key(column)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  std::vector<int> places;
  places.reserve(columns.size());
  for (const Column& column : columns) places.push_back(next[key(column)]++);
  return places;
}

// Deals the columns back and forth over the ranks, the longest first, which evens out both columns and modes.
void deal(std::vector<Column>& columns, int ranks) {
  const int longest = std::ranges::max(columns, {}, &Column::length).length();
  const std::vector<int> turns = places_by(columns, [&](const Column& column) { return longest - column.length(); });
  for (int index = 0; index < count(columns); ++index) {
    const int turn = turns[index];
    columns[index].rank = turn / ranks % 2 == 0 ? turn % ranks : ranks - 1 - turn % ranks;
  }
}

std::vector<Column> sorted_by_rank(const std::vector<Column>& columns) {
  const std::vector<int> places = places_by(columns, [](const Column& column) { return column.rank; });
  std::vector<Column> sorted(columns.size());
  for (int index = 0; index < count(columns); ++index) sorted[places[index]] = columns[index];
  return sorted;
}

std::vector<Column> columns_within_cutoff(const Problem& problem, SphereDims dims, bool is_half) {
  const Sphere& sphere = *problem.sphere;
  const auto& lattice = sphere.lattice;
  const double radius = std::sqrt(2 * sphere.cutoff) * (1 + kSurfaceTolerance);
  const double to_reciprocal = 2 * std::numbers::pi / cell_volume(sphere);
  const auto reciprocal = [&](int dim) {
    Vector vector = cross(lattice[dim % 3], lattice[(dim + 1) % 3]);
    for (double& part : vector) part *= to_reciprocal;
    return vector;
  };
  // The sphere's shadow on an axis can be a little wider than its modes, so only the hopeless are refused here.
  const auto shadow = [&](int dim) {
    const double reach = radius * std::sqrt(dot(lattice[dim - 1], lattice[dim - 1])) / (2 * std::numbers::pi);
    const double lowest = std::ceil(-reach - sphere.k_point[dim - 1]);
    const double highest = std::floor(reach - sphere.k_point[dim - 1]);
    if (!(reach < 2 * static_cast<double>(problem.shape[dim - 1]) && std::max(highest, -lowest) < kLargestCoordinate)) {
      require_fit(problem, dim, lowest, highest, is_half);
    }
    return std::pair(static_cast<int>(lowest), static_cast<int>(highest));
  };
  shadow(dims.along);
  const auto [first_row, last_row] = shadow(dims.row);
  const auto [first_plane, last_plane] = shadow(dims.plane);
  require_small_enough({first_row, last_row, first_plane, last_plane});

  const Vector step = reciprocal(dims.along);
  const Vector row_step = reciprocal(dims.row);
  const Vector plane_step = reciprocal(dims.plane);
  std::vector<Column> columns;
  for (int row = first_row; row <= last_row; ++row) {
    for (int plane = is_half ? (row < 0 ? 1 : 0) : first_plane; plane <= last_plane; ++plane) {
      Vector foot;
      for (int part = 0; part < 3; ++part) {
        foot[part] = (row + sphere.k_point[dims.row - 1]) * row_step[part] +
                     (plane + sphere.k_point[dims.plane - 1]) * plane_step[part];
      }
      const double nearest = -dot(foot, step) / dot(step, step);
      const double chord_squared = nearest * nearest + (radius * radius - dot(foot, foot)) / dot(step, step);
      if (chord_squared < 0) continue;
      const double middle = nearest - sphere.k_point[dims.along - 1];
      Column column{row, plane, static_cast<int>(std::ceil(middle - std::sqrt(chord_squared))),
                    static_cast<int>(std::floor(middle + std::sqrt(chord_squared)))};
      if (is_half && row == 0 && plane == 0) column.lowest = 0;
      if (column.length() > 0) columns.push_back(column);
    }
  }
  return columns;
}

Columns columns_of_lists(const Problem& problem, SphereDims dims, bool is_half) {
  const std::vector<std::vector<WaveVector>>& lists = problem.sphere->wave_vectors;
  std::array<int, 3> lowest{};
  lowest.fill(std::numeric_limits<int>::max());
  std::array<int, 3> highest{};
  highest.fill(std::numeric_limits<int>::min());
  for (const std::vector<WaveVector>& list : lists) {
    for (const auto& [x, y, z] : list) {
      lowest = {std::min(lowest[0], x), std::min(lowest[1], y), std::min(lowest[2], z)};
      highest = {std::max(highest[0], x), std::max(highest[1], y), std::max(highest[2], z)};
    }
  }
  if (lowest[0] > highest[0]) return {};
  for (int axis = 0; axis < 3; ++axis) {
    require_fit(problem, axis + 1, lowest[axis], highest[axis], is_half);
    if (is_half) lowest[axis] = -(highest[axis] = std::max(highest[axis], -lowest[axis]));
  }
  const CrossSection section{lowest[dims.row - 1], highest[dims.row - 1], lowest[dims.plane - 1],
                             highest[dims.plane - 1]};
  require_small_enough(section);

  Columns found{std::vector<Column>(section.size())};
  for (int rank = 0; rank < count(lists); ++rank) {
    for (const WaveVector& vector : lists[rank]) {
      const Mode mode(vector, dims, is_half);
      Column& column = found.columns[section.number_of(mode.row, mode.plane)];
      if (column.length() == 0) column = {mode.row, mode.plane, mode.along, mode.along, rank};
      column.lowest = std::min(column.lowest, mode.along);
      column.highest = std::max(column.highest, mode.along);
      if (column.rank != rank) found.are_scattered = true;
    }
  }
  std::erase_if(found.columns, [](const Column& column) { return column.length() == 0; });
  return found;
}

}  // namespace

double cell_volume(const Sphere& sphere) { return dot(sphere.lattice[0], cross(sphere.lattice[1], sphere.lattice[2])); }

CrossSection CrossSection::around(const std::vector<Column>& columns) {
  const auto [first_row, last_row] = std::ranges::minmax(columns, {}, &Column::row);
  const auto [first_plane, last_plane] = std::ranges::minmax(columns, {}, &Column::plane);
  return {first_row.row, last_row.row, first_plane.plane, last_plane.plane};
}

Columns columns_of(const Problem& problem, SphereDims dims, int ranks) {
  const bool is_half = Dimensions(problem).real_dim.has_value();
  const bool is_listed = !problem.sphere->wave_vectors.empty();
  Columns found =
      is_listed ? columns_of_lists(problem, dims, is_half) : Columns{columns_within_cutoff(problem, dims, is_half)};
  std::vector<Column>& columns = found.columns;
  if (columns.empty()) fail<BadRequest>("the sphere has no modes; list some, or raise the cutoff");
  const CrossSection section = CrossSection::around(columns);
  require_fit(problem, dims.row, section.first_row, section.last_row, is_half);
  require_fit(problem, dims.plane, section.first_plane, section.last_plane, is_half);
  require_fit(problem, dims.along, std::ranges::min(columns, {}, &Column::lowest).lowest,
              std::ranges::max(columns, {}, &Column::highest).highest, is_half);
  if (ranks == 1) return found;
  if (found.are_scattered && ranks > kMostRanksThatShareColumns) {
    fail<BadRequest>(
        "the lists of {} ranks share columns, and the limit for that is {} ranks; give each column to one rank", ranks,
        kMostRanksThatShareColumns);
  }
  if (!is_listed || found.are_scattered) deal(columns, ranks);
  columns = sorted_by_rank(columns);
  return found;
}

}  // namespace wefft
