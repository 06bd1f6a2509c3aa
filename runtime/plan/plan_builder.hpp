// From a blueprint to a plan that runs: compiling, allocating and connecting, with the same outcome on all ranks.
#pragma once

#include <memory>

#include "runtime/plan/loading.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {

class PlanBuilder {
 public:
  /// Verifies the programs, and asks cuFFT what memory it needs. Collective, with the same blueprint on all ranks.
  PlanBuilder(const std::shared_ptr<detail::ContextState>& context, Blueprint blueprint);

  /// The bytes that the plan needs, and those of a workspace that is made for it, with room for a sphere's other
  /// k-points.
  std::size_t workspace_bytes() const;
  std::size_t ample_workspace_bytes() const;
  /// The part of `workspace_bytes` that cuFFT takes.
  std::size_t library_share() const { return workspace_bytes() - value_bytes_; }
  bool is_within_limit() const { return workspace_bytes() <= blueprint().most_workspace_bytes; }
  const Blueprint& blueprint() const { return plan_->blueprint; }
  bool reaches_peer_processes() const;

  /// Collective.
  std::shared_ptr<detail::PlanState> finish(const std::optional<Workspace>& workspace,
                                            const KnownBinaries& known = {}) &&;

 private:
  std::vector<Scratch> divide_workspace() const;
  bool can_defer_workspace() const;
  void take_workspace(const std::optional<Workspace>& workspace);

  std::shared_ptr<detail::PlanState> plan_;
  detail::ContextState& context_;
  std::size_t value_bytes_ = 0;
  std::size_t library_bytes_ = 0;
};

}  // namespace wefft
