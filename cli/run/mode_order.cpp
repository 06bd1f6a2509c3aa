#include "cli/run/mode_order.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/problem/dimensions.hpp"

namespace wefft::cli {

std::vector<WaveVector> modes_by_rank(const Problem& problem, const std::vector<int>& grid) {
  std::vector<WaveVector> all;
  for (int rank = 0; rank < product(Extents(grid.begin(), grid.end())); ++rank)
    std::ranges::copy(wave_vectors_of(problem, grid, rank), std::back_inserter(all));
  return all;
}

ModeOrder::ModeOrder(const Problem& problem) {
  if (!problem.sphere) return;
  is_half_ = Dimensions(problem).real_dim.has_value();
  for (const std::vector<WaveVector>& own : problem.sphere->wave_vectors)
    list_.insert(list_.end(), own.begin(), own.end());
  if (!problem.sphere->wave_vectors.empty()) return;
  Problem plain = problem;
  plain.input = {};
  plain.decomposition = {};
  list_ = wave_vectors_of(plain, {1}, 0);
  index_list();
}

// Stored files have this mark, so it must never change.
std::string ModeOrder::mark() const {
  if (list_.empty()) return {};
  return "wefft-modes-" + digest({reinterpret_cast<const char*>(list_.data()), list_.size() * sizeof(WaveVector)});
}

void ModeOrder::follow_file(const std::string& path) {
  const Index modes = std::ssize(list_);
  const File file = open_npy(path);
  const NpyHeader header = read_npy_header(file);
  if (header.shape != Extents{modes, 3} || header.type.is_complex()) {
    fail<BadRequest>(
        "'{}' is {} of shape {}, and the sphere's wave vectors are integers of shape ({}, 3); give the list that was "
        "written with the spectrum, and the same problem",
        path, header.type.name(), as_tuple(header.shape), modes);
  }
  HostBlock numbers = dense_block({{0, 0, 0}, {1, modes, 3}}, {f64, false});
  read_block(file, header, numbers);
  std::vector<WaveVector> list(modes);
  for (Index index = 0; index < 3 * modes; ++index) {
    const double number = numbers.get(index).real();
    if (number != std::trunc(number) || std::abs(number) > 0x1p30) {
      fail<BadRequest>("row {} of '{}' has {}; a wave vector is three integers, in units of the reciprocal vectors",
                       index / 3, path, number);
    }
    list[index / 3][index % 3] = static_cast<int>(number);
  }
  follow(std::move(list), path);
}

void ModeOrder::follow(std::vector<WaveVector> listed, const std::string& path) {
  if (listed == list_) return;
  if (indices_.empty()) index_list();
  std::vector<bool> is_listed(list_.size());
  for (std::size_t row = 0; row < listed.size(); ++row) {
    const std::optional<ModePlace> own = find(listed[row]);
    if (!own || is_listed[own->index]) {
      fail<BadRequest>(
          "row {} of '{}', ({}), {}; give the list that was written with the spectrum, and the same problem", row, path,
          fmt::join(listed[row], ", "), own ? "repeats a mode" : "is not in the sphere");
    }
    is_listed[own->index] = true;
  }
  list_ = std::move(listed);
  index_list();
}

void ModeOrder::index_list() {
  Index cells = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [least, most] = std::ranges::minmax(list_, {}, [&](const WaveVector& mode) { return mode[axis]; });
    lowest_[axis] = least[axis];
    highest_[axis] = most[axis];
    cells *= Index{most[axis]} - least[axis] + 1;
  }
  indices_.assign(cells, -1);
  for (Index index = 0; index < std::ssize(list_); ++index) indices_[cell_of(list_[index]).value()] = index;
}

std::optional<Index> ModeOrder::cell_of(const WaveVector& mode) const {
  Index cell = 0;
  // The first axis is the fastest, as in the sorted list.
  for (int axis : {1, 2, 0}) {
    if (mode[axis] < lowest_[axis] || mode[axis] > highest_[axis]) return {};
    cell = cell * (highest_[axis] - lowest_[axis] + 1) + (mode[axis] - lowest_[axis]);
  }
  return cell;
}

std::optional<ModePlace> ModeOrder::find(const WaveVector& mode) const {
  const auto index_of = [&](const WaveVector& sought) {
    const std::optional<Index> cell = cell_of(sought);
    return cell ? indices_[*cell] : -1;
  };
  if (const Index index = index_of(mode); index >= 0) return ModePlace{index, false};
  if (const Index index = index_of({-mode[0], -mode[1], -mode[2]}); is_half_ && index >= 0)
    return ModePlace{index, true};
  return {};
}

Sphere ModeOrder::dealt_to(int ranks) const {
  Sphere sphere;
  const auto start_of = [&](Index rank) { return list_.begin() + std::ssize(list_) * rank / ranks; };
  for (int rank = 0; rank < ranks; ++rank) sphere.wave_vectors.emplace_back(start_of(rank), start_of(rank + 1));
  return sphere;
}

void ModeOrder::locate(HostBlock& block) const {
  if (indices_.empty()) return;
  for (const WaveVector& mode : block.wave_vectors) {
    const std::optional<ModePlace> place = find(mode);
    if (!place) {
      fail<BadRequest>("rounding decides whether the mode ({}) is within the cutoff; change the cutoff a little",
                       fmt::join(mode, ", "));
    }
    block.places.push_back(*place);
  }
}

void ModeOrder::write(const Job& job, OutputFiles& files, const std::string& path) const {
  const NpyHeader header = make_npy_header({'i', sizeof(int)}, {std::ssize(list_), 3});
  const File& file = add_npy(files, path, header);
  job.on_first_process([&] { file.write_at(header.data_offset, std::as_bytes(std::span(list_))); });
}

}  // namespace wefft::cli
