// Moves the ranks' blocks to and from a .npy file. A file without a batch axis is a batch of one.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/files/npy_header.hpp"
#include "runtime/files/rank_block.hpp"
#include "runtime/team/team.hpp"

namespace wefft {

/// The blocks of this process, whose devices must be idle.
struct OwnBlocks {
  std::vector<RankBlock> ranks;
  Index element_bytes = 0;
};

RankBlock rank_block(const Layout& layout, const void* memory, int gpu);

/// Turns elements of the file into as many of the blocks'.
using Converter = std::function<void(std::span<const std::byte> from, std::byte* to)>;

/// Without a converter, the file's elements must have the size of the blocks'. Throws `BadRequest` if the file has
/// changed since it was opened. Collective.
void read_blocks(Team& team, const File& file, const NpyHeader& header, const OwnBlocks& blocks,
                 const Converter& convert = {});

/// Writes all but the header, which comes from `make_npy_header`. Each element of the file gets the first bytes of a
/// block's. Collective.
void write_blocks(Team& team, const File& file, const NpyHeader& header, const OwnBlocks& blocks);

}  // namespace wefft
