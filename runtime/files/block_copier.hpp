// Copies those points of one rank's block that lie in a range of the whole array, between its device and the host.
#pragma once

#include <memory>
#include <optional>

#include "runtime/backend/host_link.hpp"
#include "runtime/files/block_runs.hpp"

namespace wefft {

/// Pinned memory with the points of a range, in the whole array's order.
struct HostPart {
  std::byte* memory;
  ElementRange range;
  /// If set, the block's points follow each other. Otherwise the memory has room for all of the range's.
  bool is_packed;
};

class BlockCopier {
 public:
  /// `whole`, `block` and `scratch` must outlive it. The scratch is pinned, and has room for the longest range.
  BlockCopier(const WholeArray& whole, const RankBlock& block, std::byte* scratch);

  /// Call this before the first download, and `finish_uploads` after the last upload.
  void begin_downloads();
  void finish_uploads();
  /// These return when the copy is done. They touch no ghost cell and no gap.
  void download(const HostPart& part) { copy(part, false); }
  void upload(const HostPart& part) { copy(part, true); }

 private:
  void copy(const HostPart& part, bool uploads);
  void copy_box(std::byte* host, const Piece& on_host, bool uploads);
  void cross_link(std::byte* host, const Piece& on_host, const std::byte* device, const Piece& on_device, bool uploads);
  void copy_modes(const HostPart& part, bool uploads) const;
  void conjugate_negated_modes() const;

  const WholeArray& whole_;
  const RankBlock& block_;
  std::byte* scratch_;
  std::unique_ptr<Link> link_;
  /// A sphere's modes are scattered over the whole array, so they go through a copy of the block on the host.
  std::byte* modes_ = nullptr;
  Piece mode_points_;
  std::optional<BlockRuns> mode_runs_;
};

}  // namespace wefft
