// CUDA source for a kernel step: a description of its maps and tile, and one instantiation of a template.
#pragma once

#include <string>
#include <vector>

#include "planner/planner.hpp"

namespace wefft {

/// Of one thread's variables, as CUDA limits them.
constexpr std::size_t kMostLocalBytes = std::size_t{512} << 10;

/// The same on every rank.
struct KernelSource {
  /// The entry point: an identifier, which is also a good file name.
  std::string name;
  std::string text;
  int threads = 0;
  Index shared_bytes = 0;
  /// If it does not compile, that is then the caller's mistake.
  bool has_users_code = false;
};

/// Throws with the compiler's log.
[[noreturn]] void fail_to_compile(std::string_view compiler, const KernelSource& source, std::string_view log);

/// As the templates name it, where `Real` is its precision.
std::string type_of(Element element);

/// `step` must be a kernel step.
KernelSource generate_kernel(const Step& step);

/// All that the ranks need for both directions, each once. They are added to `sources`, unless it has them.
std::vector<KernelSource> generate_kernels(const Blueprint& blueprint, std::vector<KernelSource> sources = {});

}  // namespace wefft
