// Moves an array between the ranks' blocks and its dense whole, one window of the whole at a time.
//
// Each process handles one range of the whole, whichever ranks hold its points. So a file is read and written in long
// runs in any layout. A thread works on one window while the points of the next are copied and exchanged.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/files/rank_block.hpp"
#include "runtime/team/team.hpp"

namespace wefft {

struct Windows {
  /// Process p handles the elements from `bounds[p]` to before `bounds[p + 1]`. Bounds may lie outside the array.
  Extents bounds;
  /// A process has three buffers of this size, or five if there are other processes.
  Index bytes = Index{16} << 20;
};

/// Takes or fills the elements of one window. It runs on a thread of its own, and may change the memory.
using WindowWork = std::function<void(ElementRange, std::span<std::byte>)>;

/// `blocks` are those of this process, and their devices must be idle. A process that is not alone has one block.
/// These are collective, and an error on one process is thrown on all.
void collect_windows(Team& team, const WholeArray& whole, const std::vector<RankBlock>& blocks, const Windows& windows,
                     const WindowWork& take);
void distribute_windows(Team& team, const WholeArray& whole, const std::vector<RankBlock>& blocks,
                        const Windows& windows, const WindowWork& fill);

}  // namespace wefft
