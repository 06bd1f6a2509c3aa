// The order of a sphere's modes in the files of `wefft run`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/npy/npy_blocks.hpp"

namespace wefft::cli {

/// The lists of the ranks of `grid`, one after another. wefft 0.1.0 gave its files this order.
std::vector<WaveVector> modes_by_rank(const Problem& problem, const std::vector<int>& grid);

/// All of one run's files of a sphere have one order. Those that it writes name their order in a mark, since nothing
/// else in a spectrum shows it.
class ModeOrder {
 public:
  /// Starts in the sorted order, which is that of one rank with C-order storage. If the problem lists its modes, the
  /// order is that of its lists. It is empty if the valid `problem` has no sphere.
  explicit ModeOrder(const Problem& problem);

  const std::vector<WaveVector>& list() const { return list_; }
  /// Takes the order of these modes. Throws `BadRequest`, which names `path`, unless they are the problem's, once each.
  void follow(std::vector<WaveVector> listed, const std::string& path);
  /// Takes the order of the list in a .npy file.
  void follow_file(const std::string& path);

  /// The comment for the header of a file in this order. It is empty without a sphere.
  std::string mark() const;
  /// The sphere whose ranks hold consecutive parts of the files.
  Sphere dealt_to(int ranks) const;
  /// Fills in the places of the block's wave vectors.
  void locate(HostBlock& block) const;
  /// Adds the file that lists the modes. Collective.
  void write(const Job& job, OutputFiles& files, const std::string& path) const;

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

}  // namespace wefft::cli
