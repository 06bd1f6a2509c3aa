// Pipelines that many codes need. They are written with the rest of the public interface alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "wefft/plan.hpp"

namespace wefft {

/// Adds the stages that multiply the spectrum by the field `kernel`, which a plan of `problem` itself makes from a
/// kernel in real space. By default that has the spectrum's type; `PortType::real` suits a symmetric kernel.
WEFFT_API Problem convolution(Problem problem, std::optional<PortType> kernel = {});

/// Adds the stages that give a field for each entry of `orders`, which says how often to differentiate along each axis.
/// `lengths` are the domain's. Only a c2c or r2c axis has odd derivatives, and they leave out its Nyquist mode.
WEFFT_API Problem derivatives(Problem problem, const std::vector<double>& lengths,
                              const std::vector<std::vector<int>>& orders);

/// Walls lie half a cell beyond the first and the last point. `free` is unbounded space, with no source outside.
enum class Boundary { periodic, neumann, dirichlet, free };

struct Domain {
  /// These have one entry for each axis, or one for all.
  std::vector<double> lengths = {};
  std::vector<Boundary> boundaries = {Boundary::periodic};
  /// Inverts second-order central differences exactly, and not the Laplacian itself.
  bool finite_differences = false;
};

/// Solves laplacian(u) = f. If all boundaries are periodic or Neumann, it ignores the mean of f, and u has none.
class WEFFT_API Poisson {
 public:
  /// `grid` gives the shape, the precision, the batch and how f and u are held; the boundaries choose the transforms.
  /// Collective.
  Poisson(const Context& context, const Problem& grid, const Domain& domain, const PlanOptions& options = {});

  /// Takes arrays as `Plan::run` does.
  template <class Source, class Target>
  void solve(const Source& f, Target&& u, Stream stream = nullptr) {
    plan_.run(f, u, green_ ? std::vector<Binding>{{"green", *green_}} : std::vector<Binding>{}, stream);
  }

  /// The general call: one entry, without ports, for each rank of this process.
  void execute(std::span<const Arguments> arguments);

  /// For layouts and arrays.
  const Plan& plan() const { return plan_; }

 private:
  Plan plan_;
  std::shared_ptr<Array<std::byte>> green_;
};

}  // namespace wefft
