// Moving one rank's block between a .npy file and memory. A file without a batch axis is a batch of one.
#pragma once

#include "cli/file.hpp"
#include "cli/host_block.hpp"
#include "cli/npy_header.hpp"

namespace wefft::cli {

/// Converts to the block's element type, unless the elements are only moved.
void read_block(const File& file, const NpyHeader& header, HostBlock& block, bool as_bits = false);

/// `header` comes from `make_npy_header`, with elements of the block's size. If no other process writes the file, short
/// rows go out in bulk, together with what lies between them.
void write_block(const File& file, const NpyHeader& header, const HostBlock& block, bool is_only_writer);

}  // namespace wefft::cli
