// CUDA source for a kernel step, and the arguments that launch it on one rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "planner/program.hpp"

namespace wefft {

/// The same on every rank.
struct KernelSource {
  /// The entry point: an identifier, which is also a good file name.
  std::string name;
  std::string text;
  int threads = 0;
  Index shared_bytes = 0;
};

/// `step` must be a kernel step.
KernelSource generate_kernel(const Step& step);

/// Where things are on the rank that launches.
struct Addresses {
  std::function<std::uintptr_t(int rank, int value)> of_value;
  std::uintptr_t workspace = 0;
  /// A device copy of `kernel_tables`.
  std::uintptr_t tables = 0;
};

/// Twiddles, and the pieces of maps too long to be arguments. These never point into the caller's arrays.
std::vector<std::byte> kernel_tables(const KernelStep& kernel, const Addresses& addresses);

/// Replaces `words` by the kernel's one argument.
void kernel_arguments(const KernelStep& kernel, const Addresses& addresses, std::vector<std::uint64_t>& words);

/// 0 where the rank has no data.
Index kernel_blocks(const KernelStep& kernel);

}  // namespace wefft
