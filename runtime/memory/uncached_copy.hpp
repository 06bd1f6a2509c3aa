// A copy whose stores go past the caches, for data that this core will not read again.
#pragma once

#include <cstddef>

namespace wefft {

void copy_uncached(std::byte* to, const std::byte* from, std::size_t bytes);
/// Orders this thread's copies before its later stores, so that a GPU or another thread sees them.
void finish_uncached_copies();

}  // namespace wefft
