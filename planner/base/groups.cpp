#include "planner/base/groups.hpp"

#include <algorithm>
#include <map>

#include "planner/base/containers.hpp"

namespace wefft {

Groups Groups::labelled(const std::vector<int>& labels) {
  Groups groups;
  std::map<int, int> leaders;
  for (int rank = 0; rank < count(labels); ++rank) {
    groups.leaders_.push_back(leaders.try_emplace(labels[rank], rank).first->second);
  }
  return groups;
}

Groups Groups::of_size(int size) {
  Groups groups;
  groups.size_ = size;
  return groups;
}

std::vector<int> Groups::members(int rank, int ranks) const {
  const int first = leader(rank);
  std::vector<int> found;
  for (int other = first; other < ranks && other - first < size_; ++other) {
    if (leader(other) == first) found.push_back(other);
  }
  return found;
}

int Groups::first_outsider(int ranks) const {
  if (leaders_.empty()) return std::min(size_, ranks);
  int rank = 0;
  while (rank < ranks && leaders_[rank] == 0) ++rank;
  return rank;
}

Groups Groups::within(const Groups& other, int ranks) const {
  if (other.first_outsider(ranks) == ranks) return *this;
  if (first_outsider(ranks) == ranks) return other;
  Groups groups;
  std::map<std::pair<int, int>, int> leaders;
  for (int rank = 0; rank < ranks; ++rank) {
    groups.leaders_.push_back(leaders.try_emplace({leader(rank), other.leader(rank)}, rank).first->second);
  }
  return groups;
}

std::vector<int> label_cliques(int size, const std::function<bool(int, int)>& is_linked) {
  std::vector<std::vector<int>> cliques;
  std::vector<int> labels;
  for (int item = 0; item < size; ++item) {
    auto home = std::ranges::find_if(cliques, [&](const std::vector<int>& clique) {
      return std::ranges::all_of(clique, [&](int other) { return is_linked(item, other) && is_linked(other, item); });
    });
    if (home == cliques.end()) home = cliques.emplace(home);
    home->push_back(item);
    labels.push_back(home->front());
  }
  return labels;
}

}  // namespace wefft
