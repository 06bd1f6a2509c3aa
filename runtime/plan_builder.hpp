// Making a plan: planning, compiling, allocating and connecting, with the same outcome on all ranks.
#pragma once

#include <memory>

#include "runtime/state.hpp"

namespace wefft {

class PlanBuilder {
 public:
  /// Plans, verifies, and asks the library what it needs. Collective.
  PlanBuilder(const std::shared_ptr<detail::ContextState>& context, const Problem& problem, const PlanOptions& options);

  std::size_t workspace_bytes() const;

  /// Collective.
  std::shared_ptr<detail::PlanState> finish(const std::optional<Workspace>& workspace) &&;

 private:
  void require_same_request(bool has_workspace) const;
  void take_workspace(const std::optional<Workspace>& workspace);
  /// By direction and step.
  std::array<std::vector<CompiledKernel>, 2> compile() const;

  std::shared_ptr<detail::PlanState> plan_;
  detail::ContextState& context_;
  std::size_t value_bytes_ = 0;
  std::size_t library_bytes_ = 0;
};

}  // namespace wefft
