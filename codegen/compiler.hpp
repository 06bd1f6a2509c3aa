// What turns generated source into a binary: NVRTC for a GPU, or the system's C++ compiler for the CPU back end.
#pragma once

#include <memory>
#include <string>

#include "codegen/kernel_source.hpp"

namespace wefft {

class Compiler {
 public:
  virtual ~Compiler() = default;

  /// All that a binary depends on, besides the source and the templates.
  virtual std::string identity() const = 0;
  /// A cubin or a shared object. Safe on several threads at once.
  virtual std::string compile(const KernelSource& source) const = 0;

  /// Whether a kernel is quicker to compile in one binary with others.
  virtual bool can_join(const KernelSource& /*source*/) const { return false; }
  /// One binary that serves each of the kernels. If there are several, it can join each.
  virtual std::string compile_joined(const std::vector<KernelSource>& sources) const { return compile(sources.at(0)); }
};

/// Needs no GPU. Throws `Unsupported` if NVRTC is missing.
std::unique_ptr<Compiler> make_nvrtc_compiler(int arch);

/// `$WEFFT_CXX`, or else the compiler that built wefft, or else `c++`.
std::unique_ptr<Compiler> make_cpu_compiler();

/// What the host's compiler calls a kernel, since kernels of one binary may have the same name.
std::string cpu_entry_point(const KernelSource& source);

}  // namespace wefft
