#include "planner/lower/sphere.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "planner/base/fail.hpp"
#include "planner/base/partition.hpp"
#include "planner/problem/sphere_columns.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

// An entry holds an index and two flags.
constexpr Index kMostModesOnRank = Index{1} << 29;

using Table = Selection::Table;

// Columns run along the axis that the input splits, so that one exchange is enough.
SphereDims sphere_dims(const Problem& problem, const Distribution& input) {
  const std::optional<int> real_dim = Dimensions(problem).real_dim;
  Order dims = axis_sequence(problem);
  std::stable_partition(dims.begin(), dims.end(), [&](int dim) { return input[dim].parts > 1 && dim != real_dim; });
  return {dims[0], dims[1], dims[2]};
}

int wrapped(int mode, Index length) { return static_cast<int>((mode % length + length) % length); }

int checked_index(Index index) {
  if (index > kMostModesOnRank) fail<BadRequest>("a rank's part of the sphere is over the limit of 2^29 modes");
  return static_cast<int>(index);
}

// Appends a run whose entries are all holes.
void add_run(Table& table, int lowest, int highest, Index length) {
  table.runs.push_back({count(table.entries), wrapped(lowest, length), highest - lowest + 1});
  table.entries.resize(checked_index(Index{count(table.entries)} + table.runs.back().count), -1);
}

// Ranks hold consecutive parts of `dim`, of these lengths. Along other dimensions they hold all of `shape`.
Partition in_turns(Extents shape, int dim, const Extents& lengths) {
  std::vector<Box> boxes;
  Index start = 0;
  for (Index length : lengths) {
    Box& box = boxes.emplace_back(Box{Extents(shape.size()), shape});
    box.lower[dim] = start;
    box.extent[dim] = length;
    start += length;
  }
  shape[dim] = start;
  return {std::move(shape), std::move(boxes)};
}

Distribution with_twin(Partition lines, Partition compact) {
  if (lines.boxes.size() == 1) return Distribution(lines.shape.size());
  lines.twin = std::make_shared<const Partition>(std::move(compact));
  return listed_distribution(std::move(lines));
}

class SphereRouter {
 public:
  SphereRouter(const Problem& problem, const std::vector<int>& grid)
      : problem_(problem),
        dimensions_(problem),
        input_(input_distribution(problem, grid)),
        ranks_(input_.ranks()),
        dims_(sphere_dims(problem, input_)),
        found_(columns_of(problem, dims_, ranks_)),
        section_(CrossSection::around(found_.columns)),
        column_numbers_(section_.size(), -1),
        column_counts_(ranks_) {
    for (int number = 0; number < count(found_.columns); ++number) {
      const Column& column = found_.columns[number];
      column_numbers_[section_.number_of(column.row, column.plane)] = number;
      ++column_counts_[column.rank];
    }
  }

  std::vector<Phase> phases() && {
    add_slabs();
    Selection modes{.key_dim = dims_.row, .keys = column_length(), .is_half_sphere = is_half()};
    if (problem_.sphere->wave_vectors.empty()) {
      add_own_columns(std::move(modes));
    } else {
      add_listed_columns(std::move(modes));
    }
    return std::move(phases_);
  }

 private:
  bool is_half() const { return dimensions_.real_dim.has_value(); }
  Index length(int dim) const { return dimensions_.lengths[dim]; }
  Index all_modes() const { return product(problem_.shape); }
  Selection::Length column_length() const { return {count(found_.columns), length(dims_.row) * length(dims_.plane)}; }

  Extents shape_with(Index along, Index rows) const {
    Extents shape{problem_.batch, 1, 1, 1};
    shape[dims_.along] = along;
    shape[dims_.row] = rows;
    return shape;
  }

  static void add(Phase& phase, int dim, Selection selection) {
    phase.dims.push_back(dim);
    phase.selections[dim] = std::make_shared<const Selection>(std::move(selection));
  }

  // Adds the two transforms that need whole planes. One keeps the planes that have columns, the other those columns.
  void add_slabs() {
    phases_ = {{input_, {}}};
    if (input_[dims_.row].parts > 1 || input_[dims_.plane].parts > 1) {
      phases_.push_back({Distribution(input_.size()), {}});
      phases_.back().distribution[dims_.along] = {ranks_, 1};
    }
    Table planes;
    Table rows;
    add_run(planes, section_.first_plane, section_.last_plane, length(dims_.plane));
    for (int plane = section_.first_plane; plane <= section_.last_plane; ++plane) {
      const auto number_at = [&](int row) { return column_numbers_[section_.number_of(row, plane)]; };
      int first = section_.first_row;
      int last = section_.last_row;
      while (first <= last && number_at(first) < 0) ++first;
      while (first <= last && number_at(last) < 0) --last;
      if (first > last) continue;
      planes.entries[plane - section_.first_plane] = count(rows.runs);
      add_run(rows, first, last, length(dims_.row));
      for (int row = first; row <= last; ++row) rows.entries[rows.runs.back().first + row - first] = number_at(row);
    }
    const Selection::Length kept{count(rows.runs), length(dims_.plane)};
    add(phases_.back(), dims_.plane, {.key_dim = {}, .compact = kept, .tables = {std::move(planes)}});
    add(phases_.back(), dims_.row,
        {.key_dim = dims_.plane, .keys = kept, .compact = column_length(), .tables = {std::move(rows)}});
  }

  int entry_of(int index, const Mode& mode) const {
    if (!is_half()) return index;
    const bool stands_for_pair = mode.plane == 0 && (mode.row != 0 || mode.along != 0);
    return 4 * index + (mode.is_mirrored ? Selection::kConjugate : 0) +
           (stands_for_pair ? Selection::kStandsForPair : 0);
  }

  void add_columns(Selection modes, Partition compact) {
    modes.compact = {compact.shape[dims_.along], all_modes()};
    modes.compact_keys = {compact.shape[dims_.row]};
    const Extents shape = shape_with(length(dims_.along), 1);
    if (ranks_ > 1) phases_.push_back({with_twin(in_turns(shape, dims_.row, column_counts_), std::move(compact)), {}});
    add(phases_.back(), dims_.along, std::move(modes));
  }

  // The modes lie column by column.
  void add_own_columns(Selection modes) {
    modes.has_entries = false;
    modes.tables.resize(ranks_);
    Extents sizes(ranks_);
    for (const Column& column : found_.columns) {
      const int first_pair = column.plane != 0 ? column.length() : column.row == 0 ? 1 : 0;
      modes.tables[column.rank].runs.push_back({static_cast<int>(sizes[column.rank]),
                                                wrapped(column.lowest, length(dims_.along)), column.length(),
                                                first_pair});
      sizes[column.rank] = checked_index(sizes[column.rank] + column.length());
    }
    add_columns(std::move(modes), in_turns(shape_with(1, 1), dims_.along, sizes));
  }

  [[noreturn]] void refuse_repeat(int rank, int index) const {
    fail<BadRequest>("wave vector {} of rank {}, ({}), is listed twice{}", index, rank,
                     fmt::join(problem_.sphere->wave_vectors[rank][index], ", "),
                     is_half() ? ", or with its negative; half a sphere has one of each pair" : "");
  }

  // Calls `index_of(rank, its index, the owner of its column)` for each listed mode, and enters the result.
  template <class IndexOf>
  std::vector<Table> tables_of_lists(IndexOf index_of) const {
    std::vector<Table> tables(ranks_);
    Extents sizes(ranks_);
    for (const Column& column : found_.columns) sizes[column.rank] += column.length();
    for (int rank = 0; rank < ranks_; ++rank) tables[rank].entries.reserve(checked_index(sizes[rank]));
    // For each place in the cross-section, these are its column's owner, and where the entry of its mode 0 would be.
    std::vector<std::pair<int, int>> homes(section_.size());
    for (const Column& column : found_.columns) {
      add_run(tables[column.rank], column.lowest, column.highest, length(dims_.along));
      homes[section_.number_of(column.row, column.plane)] = {column.rank,
                                                             tables[column.rank].runs.back().first - column.lowest};
    }
    const CrossSection section = section_;  // these copies stay in registers
    const SphereDims dims = dims_;
    for (int rank = 0; rank < ranks_; ++rank) {
      const std::vector<WaveVector>& list = problem_.sphere->wave_vectors[rank];
      for (int index = 0, size = checked_index(std::ssize(list)); index < size; ++index) {
        const Mode mode(list[index], dims, is_half());
        const auto [owner, origin] = homes[section.number_of(mode.row, mode.plane)];
        int& entry = tables[owner].entries[origin + mode.along];
        if (entry >= 0) refuse_repeat(rank, index);
        entry = entry_of(index_of(rank, index, owner), mode);
      }
    }
    return tables;
  }

  void add_listed_columns(Selection modes) {
    Extents sizes;
    for (const std::vector<WaveVector>& list : problem_.sphere->wave_vectors) sizes.push_back(std::ssize(list));
    Partition lists = in_turns(shape_with(1, 1), dims_.along, sizes);
    if (found_.are_scattered) return add_scattered_columns(std::move(modes), std::move(lists));
    modes.tables = tables_of_lists([](int /*rank*/, int index, int /*owner*/) { return index; });
    add_columns(std::move(modes), std::move(lists));
  }

  // One more exchange brings each column together. It moves an array with a row for each rank that has columns, in
  // which each sender has as many places as its longest message needs.
  void add_scattered_columns(Selection modes, Partition lists) {
    const int owners = std::min(ranks_, count(found_.columns));
    std::vector<std::vector<std::vector<int>>> sent(ranks_, std::vector<std::vector<int>>(owners));
    tables_of_lists([&](int rank, int index, int owner) {
      sent[rank][owner].push_back(index);
      return 0;
    });
    Selection sorting{.key_dim = dims_.row, .keys = {owners}, .compact = {lists.shape[dims_.along], all_modes()}};
    Extents places(ranks_);
    Extents starts{0};
    for (int rank = 0; rank < ranks_; ++rank) {
      Table& table = sorting.tables.emplace_back();
      for (const std::vector<int>& message : sent[rank]) {
        table.runs.push_back({count(table.entries), 0, count(message)});
        table.entries.insert(table.entries.end(), message.begin(), message.end());
        places[rank] = std::max<Index>(places[rank], count(message));
      }
      starts.push_back(checked_index(starts.back() + places[rank]));
    }
    modes.tables = tables_of_lists([&](int rank, int index, int owner) {
      const std::vector<int>& message = sent[rank][owner];
      return static_cast<int>(starts[rank] +
                              (std::lower_bound(message.begin(), message.end(), index) - message.begin()));
    });
    Extents rows(ranks_);
    std::fill_n(rows.begin(), owners, 1);
    add_columns(std::move(modes), in_turns(shape_with(starts.back(), 1), dims_.row, rows));
    sorting.sorted = {starts.back(), all_modes()};
    phases_.push_back({with_twin(in_turns(shape_with(1, owners), dims_.along, places), std::move(lists)), {}});
    add(phases_.back(), dims_.along, std::move(sorting));
  }

  const Problem& problem_;
  Dimensions dimensions_;
  Distribution input_;
  int ranks_;
  SphereDims dims_;
  Columns found_;
  CrossSection section_;
  /// The number of the column at each place in the cross-section, or -1 where there is none.
  std::vector<int> column_numbers_;
  Extents column_counts_;
  std::vector<Phase> phases_;
};

}  // namespace

std::vector<Phase> sphere_phases(const Problem& problem, const std::vector<int>& grid) {
  return SphereRouter(problem, grid).phases();
}

DistributedArray sphere_array(const Problem& problem, const Phase& last) {
  const int dim = last.dims.back();
  const Selection::Length modes = last.selections.at(dim)->compact;
  Extents shape{problem.batch, 1, 1, 1};
  shape[dim] = modes.points;
  Storage storage{.blocks = problem.output.blocks, .interleaved = problem.output.interleaved};
  for (int rank = 0; rank < count(storage.blocks); ++rank) {
    validate_strides(storage, rank, {problem.batch, block_of(shape, last.distribution, rank).extent[dim]}, "output");
    Extents& strides = storage.blocks[rank].strides;
    if (!strides.empty()) strides.assign(3, Index{strides.front()});
  }
  DistributedArray array = callers_array(storage, {problem.precision, true}, shape, last.distribution);
  array.capacities.resize(shape.size());
  array.capacities[dim] = modes.capacity;
  return array;
}

std::vector<WaveVector> wave_vectors_of(const Problem& problem, const std::vector<int>& grid, int rank) {
  if (!problem.sphere->wave_vectors.empty()) return problem.sphere->wave_vectors[rank];
  const Distribution input = input_distribution(problem, grid);
  const SphereDims dims = sphere_dims(problem, input);
  std::vector<WaveVector> list;
  for (const Column& column : columns_of(problem, dims, input.ranks()).columns) {
    for (int along = column.lowest; column.rank == rank && along <= column.highest; ++along) {
      WaveVector& vector = list.emplace_back();
      vector[dims.along - 1] = along;
      vector[dims.row - 1] = column.row;
      vector[dims.plane - 1] = column.plane;
    }
  }
  return list;
}

double sphere_headroom(const std::vector<Phase>& phases) {
  // Moving the centre can add a plane, and a ring of columns.
  double narrowest = std::numeric_limits<double>::infinity();
  for (const Phase& phase : phases) {
    for (const auto& [dim, selection] : phase.selections) {
      if (selection->is_half_sphere) return 1;  // it has no other k-point
      if (selection->sorted) continue;
      int widest = 1;
      for (const Table& table : selection->tables) {
        for (const Selection::Run& run : table.runs) widest = std::max(widest, run.count);
      }
      narrowest = std::min<double>(narrowest, widest);
    }
  }
  return std::pow(1 + 2 / narrowest, 2);
}

}  // namespace wefft
