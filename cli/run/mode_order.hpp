// The order of a sphere's modes in the files of `wefft run`, which is the same for all ranks, storage and tunings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/npy/host_block.hpp"
#include "cli/run/run_files.hpp"

namespace wefft::cli {

class ModeOrder {
 public:
  /// That of the file at `path`. Without one, it is the problem's lists in turn, or else the list that a plan has on
  /// one rank in C order. It is empty if the valid `problem` has no sphere. Throws `BadRequest` unless the file lists
  /// each of the problem's modes once.
  ModeOrder(const Problem& problem, const std::optional<std::string>& path);

  /// The sphere whose ranks hold consecutive parts of the files.
  Sphere dealt_to(int ranks) const;
  /// Fills in the places of the block's wave vectors.
  void locate(HostBlock& block) const;
  /// Adds the file that lists the modes. Collective.
  void write(const Job& job, RunFiles& files, const std::string& path) const;

 private:
  void follow_file(const std::string& path);
  void index_list();
  /// Its number in the box around the list, if it lies within.
  std::optional<Index> cell_of(const WaveVector& mode) const;
  std::optional<ModePlace> find(const WaveVector& mode) const;

  bool is_half_ = false;
  std::vector<WaveVector> list_;
  WaveVector lowest_{};
  WaveVector highest_{};
  /// By cell: the index in the list, or -1. It is empty if the list is the ranks' own lists in turn.
  std::vector<Index> indices_;
};

}  // namespace wefft::cli
