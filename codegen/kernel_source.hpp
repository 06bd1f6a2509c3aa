// CUDA source for a kernel step: a description of its maps and tile, and one instantiation of a template.
#pragma once

#include <string>
#include <vector>

#include "planner/planner.hpp"

namespace wefft {

/// CUDA's limit on the bytes of one thread's variables.
constexpr std::size_t kMostLocalBytes = std::size_t{512} << 10;

/// A step's source is the same on every rank.
struct KernelSource {
  /// The entry point: an identifier, which is also a good file name.
  std::string name;
  std::string text;
  int threads = 0;
  Index shared_bytes = 0;
  /// The text has the user's operators, so a failure to compile is the user's mistake.
  bool has_users_code = false;
  /// The blocks of each cluster, which the text fixes.
  int cluster_blocks = 1;
  /// Lines that may explain why the user's code does not compile.
  std::string advice = {};
};

/// Throws with the compiler's log.
[[noreturn]] void fail_to_compile(std::string_view compiler, const KernelSource& source, std::string_view log);

/// The element's type as the templates name it, where `Real` stands for its precision.
std::string type_of(Element element);

/// A template that goes around each block of a sweep's kernel, for measuring. It has `Arguments` and `run` as that
/// does.
struct BlockWrapper {
  std::string name;
  std::string definition;
};

/// The text is empty unless the step is a generated kernel.
KernelSource generate_kernel(const Step& step, const BlockWrapper& wrapper = {});

/// Adds the kernels of both directions to `sources`, unless it has them, and returns the result.
std::vector<KernelSource> generate_kernels(const Blueprint& blueprint, std::vector<KernelSource> sources = {});

}  // namespace wefft
