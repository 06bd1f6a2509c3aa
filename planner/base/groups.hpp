// Ranks in groups, such as those of a node.
#pragma once

#include <functional>
#include <limits>
#include <vector>

namespace wefft {

/// By default, all ranks are one group.
class Groups {
 public:
  Groups() = default;
  /// Ranks with equal labels share a group.
  static Groups labelled(const std::vector<int>& labels);
  /// Consecutive ranks, `size` to a group.
  static Groups of_size(int size);

  /// The lowest rank of its group.
  int leader(int rank) const { return leaders_.empty() ? rank - rank % size_ : leaders_[rank]; }
  bool joins(int a, int b) const { return leader(a) == leader(b); }
  /// The group of `rank`, ascending.
  std::vector<int> members(int rank, int ranks) const;
  /// The first rank that is not with rank 0; `ranks` if all are.
  int first_outsider(int ranks) const;

  /// The groups of ranks that are together in both.
  Groups within(const Groups& other, int ranks) const;

 private:
  int size_ = std::numeric_limits<int>::max();
  /// For each rank, unless the groups are runs of `size_`.
  std::vector<int> leaders_;
};

/// Labels for `size` items, such that any two with the same label are linked both ways. Each is its group's lowest
/// item.
std::vector<int> label_cliques(int size, const std::function<bool(int, int)>& is_linked);

}  // namespace wefft
