// One plan has too few kernels to keep many cores busy, so a suite compiles those of all its plans at once.
#pragma once

#include "codegen/kernel_cache.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {

inline void compile_together(const Context& context, const std::vector<Blueprint>& blueprints) {
  std::vector<KernelSource> sources;
  for (const Blueprint& blueprint : blueprints) sources = generate_kernels(blueprint, std::move(sources));
  KernelCache().binaries(*detail::Access::state(context)->backend->compiler(0), sources);
}

}  // namespace wefft::bench
