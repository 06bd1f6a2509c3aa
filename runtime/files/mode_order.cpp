#include "runtime/files/mode_order.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/problem/dimensions.hpp"

namespace wefft {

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

std::vector<ModePlace> ModeOrder::places_of(const std::vector<WaveVector>& modes) const {
  std::vector<ModePlace> places;
  if (indices_.empty()) return places;
  for (const WaveVector& mode : modes) {
    const std::optional<ModePlace> place = find(mode);
    if (!place) {
      fail<BadRequest>("rounding decides whether the mode ({}) is within the cutoff; change the cutoff a little",
                       fmt::join(mode, ", "));
    }
    places.push_back(*place);
  }
  return places;
}

}  // namespace wefft
