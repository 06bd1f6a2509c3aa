// One plan has too few kernels to keep many cores busy, so a suite compiles those of all its plans at once.
#pragma once

#include "bench/harness/filter.hpp"
#include "codegen/kernel_cache.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {

inline void compile_together(const Context& context, const std::vector<Blueprint>& blueprints) {
  std::vector<KernelSource> sources;
  for (const Blueprint& blueprint : blueprints) sources = generate_kernels(blueprint, std::move(sources));
  KernelCache().binaries(*detail::Access::state(context)->backend->compiler(0), sources);
}

/// Returns the cases whose names pass the filter, with their kernels compiled for ranks that share the context's GPU.
/// `blueprints_of(one, machine)` gives the plans that a case runs.
template <class NamedCase, class BlueprintsOf>
std::vector<NamedCase> select_and_compile(const Context& context, std::vector<NamedCase> cases, std::string_view filter,
                                          const BlueprintsOf& blueprints_of) {
  std::erase_if(cases, [&](const NamedCase& one) { return !passes_filter(one.name, filter); });
  std::vector<Blueprint> blueprints;
  for (const NamedCase& one : cases) {
    const Machine machine{one.ranks, Ranks::local, detail::Access::state(context)->machine.gpu};
    for (Blueprint& blueprint : blueprints_of(one, machine)) blueprints.push_back(std::move(blueprint));
  }
  compile_together(context, blueprints);
  return cases;
}

}  // namespace wefft::bench
