// Making a plan: planning, compiling, allocating and connecting, with the same outcome on all ranks.
#pragma once

#include <memory>

#include "runtime/state.hpp"

namespace wefft {

/// Other processes can store only into memory that wefft allocated.
enum class WorkspaceMemory { own, borrowed };

class PlanBuilder {
 public:
  /// Plans, verifies, and asks the library what it needs. Collective.
  PlanBuilder(const std::shared_ptr<detail::ContextState>& context, const Problem& problem, const PlanOptions& options,
              WorkspaceMemory memory);

  static WorkspaceMemory memory_of(const PlanOptions& options);

  std::size_t workspace_bytes() const;
  /// Whether it stores into other processes without having been asked to.
  bool chose_peer_processes() const { return transport_was_open_ && reaches_peer_processes(); }

  /// Collective.
  std::shared_ptr<detail::PlanState> finish(const std::optional<Workspace>& workspace) &&;

 private:
  bool reaches_peer_processes() const;
  void require_same_request(const std::optional<Workspace>& workspace) const;
  std::vector<Scratch> divide_workspace() const;
  void take_workspace(const std::optional<Workspace>& workspace);
  /// By direction and step.
  std::array<std::vector<CompiledKernel>, 2> compile() const;

  std::shared_ptr<detail::PlanState> plan_;
  detail::ContextState& context_;
  bool transport_was_open_ = false;
  std::size_t value_bytes_ = 0;
  std::size_t library_bytes_ = 0;
};

}  // namespace wefft
