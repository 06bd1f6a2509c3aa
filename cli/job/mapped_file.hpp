// Files that are mapped into memory, and the faults that they can give.
#pragma once

#include "runtime/files/file.hpp"
#include "runtime/memory/memory.hpp"

namespace wefft::cli {

/// Maps the first `bytes`. The memory outlives the `File`, whose `sync` covers what is written to it.
Memory map_file(const File& file, Index bytes, bool writable);

/// A mapped file gives SIGBUS where it has been cut short, or where its disk fails. If `address` is in one, this names
/// the file and ends the process. A signal handler may call it.
void exit_if_in_mapped_file(const void* address);

}  // namespace wefft::cli
