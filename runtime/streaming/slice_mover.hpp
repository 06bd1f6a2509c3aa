// One direction of one rank's link. It takes memory that a GPU cannot reach through a few pinned buffers.
#pragma once

#include <atomic>
#include <barrier>
#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/backend/host_link.hpp"

namespace wefft {

/// With `gpu` -1, the link copies to and from the CPU back end's memory.
std::unique_ptr<Link> make_link(int gpu);

class SliceMover {
 public:
  /// `threads` share the host's part of a staged copy, each with a `new_link`. A copy has at most `most_bytes`.
  SliceMover(const std::function<std::unique_ptr<Link>()>& new_link, int threads, Index most_bytes);
  ~SliceMover();

  Link& link() const { return *stagers_.front().link; }
  /// These return when the copy is done. Its side on the GPU must be dense.
  void upload_staged(const StridedCopy& copy);
  void download_staged(const StridedCopy& copy);

 private:
  /// Each thread takes whole chunks through a queue and buffers of its own, so none waits for another within a copy.
  struct Stager {
    std::unique_ptr<Link> link;
    std::exception_ptr failure = {};
  };
  using Work = void (SliceMover::*)(Link& link);
  struct Chunk {
    Index start = 0;
    Index bytes = 0;
  };

  /// Returns an empty chunk after the last.
  Chunk next_chunk();
  std::byte* buffer(Link& link, int mark) const;
  void upload_chunks(Link& link);
  void download_chunks(Link& link);

  void start_helpers();
  void work_as(int thread);
  void on_all_threads(Work work, const StridedCopy& copy);

  Index chunk_bytes_;
  std::vector<Stager> stagers_;
  std::barrier<> turn_;
  /// What the threads do in this turn. Null ends them.
  Work work_ = nullptr;
  const StridedCopy* copy_ = nullptr;
  std::atomic<Index> bytes_taken_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace wefft
