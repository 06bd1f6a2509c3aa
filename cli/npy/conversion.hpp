// Reads the elements of a .npy file as numbers of another type.
#pragma once

#include "cli/npy/host_block.hpp"
#include "runtime/files/npy_blocks.hpp"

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

/// It is empty if there is nothing to convert. It throws `BadRequest` for a value that is beyond the element's range.
Converter converter_to(Element element, const File& file, const NpyHeader& header, Conversion conversion);

/// Fills a block in this process alone.
void read_block(const File& file, const NpyHeader& header, HostBlock& block,
                Conversion conversion = Conversion::rounding);

}  // namespace wefft::cli
