// One direction of one rank's link. It takes memory that a GPU cannot reach through a few pinned buffers.
#pragma once

#include <barrier>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/host/link.hpp"

namespace wefft {

/// With -1, one that the CPU back end's memory is on the other side of.
std::unique_ptr<Link> make_link(int gpu);

class TileMover {
 public:
  /// `threads` share the host's part of a staged copy. The buffers have at most `most_bytes` each.
  TileMover(int gpu, int threads, Index most_bytes);
  TileMover(const TileMover&) = delete;
  TileMover& operator=(const TileMover&) = delete;
  ~TileMover();

  Link& link() const { return *link_; }
  /// The side on the rank must be dense. They return when the host's side is done with.
  void upload_staged(const StridedCopy& copy);
  void download_staged(const StridedCopy& copy);

 private:
  using Share = std::function<void(Index first, Index end)>;

  std::byte* buffer(Index chunk);
  /// Calls `share` for parts of the range, on all threads.
  void in_parallel(Index first, Index end, const Share& share);
  void start_helpers();
  void do_share(int thread) const;

  std::unique_ptr<Link> link_;
  Index chunk_bytes_;
  int threads_;
  std::barrier<> turn_;
  /// Of the work that the threads do in this turn. Null ends them.
  const Share* share_ = nullptr;
  Index first_ = 0;
  Index end_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace wefft
