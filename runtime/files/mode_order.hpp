// The order of a sphere's modes in files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/files/rank_block.hpp"

namespace wefft {

/// A sphere's file names the order of its modes in a mark, since nothing else in a spectrum shows it.
class ModeOrder {
 public:
  /// Starts in the sorted order, which is that of one rank with C-order storage. If the problem lists its modes, the
  /// order is that of its lists. It is empty if the valid `problem` has no sphere.
  explicit ModeOrder(const Problem& problem);

  const std::vector<WaveVector>& list() const { return list_; }
  /// Takes the order of these modes. Throws `BadRequest`, which names `path`, unless they are the problem's, once each.
  void follow(std::vector<WaveVector> listed, const std::string& path);

  /// The comment for the header of a file in this order. It is empty without a sphere.
  std::string mark() const;
  /// The sphere whose ranks hold consecutive parts of the files.
  Sphere dealt_to(int ranks) const;
  /// Returns where the files have a rank's modes, or nothing if they have the problem's own lists in turn.
  std::vector<ModePlace> places_of(const std::vector<WaveVector>& modes) const;

 private:
  void index_list();
  /// Numbers the points of the box around the list. A mode outside that box has no cell.
  std::optional<Index> cell_of(const WaveVector& mode) const;
  std::optional<ModePlace> find(const WaveVector& mode) const;

  bool is_half_ = false;
  std::vector<WaveVector> list_;
  WaveVector lowest_{};
  WaveVector highest_{};
  /// Each cell's index in the list, or -1. It is empty if the list is the problem's own lists in turn.
  std::vector<Index> indices_;
};

}  // namespace wefft
