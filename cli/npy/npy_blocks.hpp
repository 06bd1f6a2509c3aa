// Moving one rank's block between a .npy file and memory.
#pragma once

#include "cli/job/output_file.hpp"
#include "cli/npy/host_block.hpp"
#include "cli/npy/npy_header.hpp"

namespace wefft::cli {

/// What becomes of a file's elements whose type is not the block's.
enum class Conversion {
  /// They are rounded to the block's precision.
  rounding,
  /// They are rounded too, but an integer that would change is refused.
  exact_integers,
  /// Their bytes are copied to the start of the block's elements, which may be larger.
  none
};

/// Throws `BadRequest` for a value that is beyond the block's range, and if the file has changed since it was opened.
void read_block(const File& file, const NpyHeader& header, HostBlock& block,
                Conversion conversion = Conversion::rounding);

/// Reserves a whole file, and writes its header. Collective.
inline const File& add_npy(OutputFiles& files, const std::string& path, const NpyHeader& header) {
  return files.add(path, header.file_bytes(), to_bytes(header));
}

/// Each element of the file gets the first bytes of the block's. `header` comes from `make_npy_header`. Each process
/// of a job has one block, and a process that is alone may call this for several blocks. Collective.
void write_block(const Job& job, const File& file, const NpyHeader& header, HostBlock block);

}  // namespace wefft::cli
