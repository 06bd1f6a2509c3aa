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
  /// Each group has `size` consecutive ranks.
  static Groups of_size(int size);

  /// The lowest rank in the group of `rank`.
  int leader(int rank) const { return leaders_.empty() ? rank - rank % size_ : leaders_[rank]; }
  bool joins(int a, int b) const { return leader(a) == leader(b); }
  /// The ranks in the group of `rank`, in ascending order.
  std::vector<int> members(int rank, int ranks) const;
  /// The first rank outside the group of rank 0, or `ranks` if there is none.
  int first_outsider(int ranks) const;

  /// The groups of ranks that are together in both.
  Groups within(const Groups& other, int ranks) const;

 private:
  int size_ = std::numeric_limits<int>::max();
  /// Each rank's leader. The list is empty if the groups are runs of `size_`.
  std::vector<int> leaders_;
};

/// Groups `size` items so that any two of a group are linked both ways. Gives each item its group's lowest as a label.
std::vector<int> label_cliques(int size, const std::function<bool(int, int)>& is_linked);

}  // namespace wefft
