// What turns generated source into a binary: NVRTC for a GPU, or the system's C++ compiler for the CPU back end.
#pragma once

#include <memory>
#include <string>

#include "codegen/kernel_source.hpp"

namespace wefft {

class Compiler {
 public:
  virtual ~Compiler() = default;

  /// Describes all that a binary depends on, besides what `source_key` covers.
  virtual std::string identity() const = 0;
  /// Returns a cubin or a shared object. Several threads may call it at once.
  virtual std::string compile(const KernelSource& source) const = 0;

  /// Whether a kernel is quicker to compile in one binary with others.
  virtual bool can_join(const KernelSource& /*source*/) const { return false; }
  /// Returns one binary that holds all the kernels. If there are several, `can_join` must be true of each.
  virtual std::string compile_joined(const std::vector<KernelSource>& sources) const { return compile(sources.at(0)); }
};

/// NVRTC needs no GPU. Throws `Unsupported` if NVRTC is missing.
std::unique_ptr<Compiler> make_nvrtc_compiler(int arch);

/// It runs `$WEFFT_CXX`, or else the compiler that built wefft, or else `c++`.
std::unique_ptr<Compiler> make_cpu_compiler();

/// The kernel's symbol in a CPU binary. It is not `source.name`, which two kernels of one binary may share.
std::string cpu_entry_point(const KernelSource& source);

}  // namespace wefft
