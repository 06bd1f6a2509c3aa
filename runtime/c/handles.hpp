// What the C handles point to.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "wefft/compile.hpp"
#include "wefft/host_plan.hpp"
#include "wefft/plan.hpp"
#include "wefft/ready_made.hpp"
#include "wefft/wefft.h"

namespace wefft::c {

/// The calls that take options.
enum class Use { local_context, mpi_context, plan, poisson, host_plan, compiling, loading };

}  // namespace wefft::c

struct wefft_options {
  wefft::Device device = wefft::Device::automatic;
  wefft::ContextOptions context = {};
  wefft::PlanOptions plan = {};
  wefft::HostOptions host = {};
  wefft::CompileOptions compile = {};
  wefft::Domain domain = {};
  /// The keys that have been set, each with the calls that take it.
  std::map<std::string_view, std::vector<wefft::c::Use>> given = {};
};

struct wefft_context {
  wefft::Context context;
};

struct wefft_problem {
  wefft::Problem problem;
  bool has_derivatives = false;
};

struct wefft_layout {
  wefft::Layout layout;
};

struct wefft_workspace {
  wefft::Workspace workspace;
};

struct wefft_array {
  wefft::detail::Operand<void> operand = nullptr;
  /// Null if the blocks are the caller's.
  std::shared_ptr<wefft::Array<std::byte>> owned = {};
};

struct wefft_plan {
  std::variant<wefft::Plan, wefft::Poisson, wefft::HostPlan> held;
  /// The number of blocks that each array of a call must have.
  int local_ranks = 1;
  std::vector<wefft::Binding> bindings = {};
  /// Keeps each port's array alive, so that the caller may destroy its handle.
  std::map<std::string, std::shared_ptr<wefft::Array<std::byte>>> bound_arrays = {};

  /// Throws `BadRequest` for a host plan.
  const wefft::Plan& on_ranks() const;
  /// Throws `BadRequest` unless this is a host plan.
  const wefft::HostPlan& on_host() const;

  /// Calls `ask` with the `Plan` or the `HostPlan`.
  template <class Ask>
  auto either(const Ask& ask) const {
    return std::holds_alternative<wefft::HostPlan>(held) ? ask(on_host()) : ask(on_ranks());
  }
};

namespace wefft::c {

/// Returns the defaults if `options` is null. Throws `BadRequest` if it has a key that is not for this use.
const wefft_options& options_for(Use use, const wefft_options* options);

/// The handle's problem, as the planner takes it. Throws `BadRequest` for null.
Problem problem_to_plan(const wefft_problem* problem);

}  // namespace wefft::c
