// Pipelines that many codes need. They are written with the rest of the public interface alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "wefft/plan.hpp"

namespace wefft {

/// Adds the stages that multiply the spectrum by the port `kernel`. To fill that, transform the real-space kernel with
/// a plan of `problem` itself. By default the port has the spectrum's type; `PortType::real` suits a symmetric kernel.
WEFFT_API Problem convolution(Problem problem, std::optional<PortType> kernel = {});

/// Adds the stages that give a field for each entry of `orders`, which says how often to differentiate along each axis.
/// `lengths` are the domain's sides. Only a c2c or r2c axis has odd derivatives, and they leave out its Nyquist mode
/// unless it is padded with `Nyquist::keep`.
WEFFT_API Problem derivatives(Problem problem, const std::vector<double>& lengths,
                              const std::vector<std::vector<int>>& orders);

/// The boundary condition of `Poisson` along an axis. Walls lie half a cell beyond the first and the last point.
enum class Boundary {
  periodic,   ///< The axis wraps around.
  neumann,    ///< The solution's derivative is zero at both walls.
  dirichlet,  ///< The solution is zero at both walls.
  free,       ///< Space is unbounded, with no source outside the grid. It needs three axes that are all free.
};

/// The box on which `Poisson` solves its equation.
struct Domain {
  /// The box's sides: one for each axis, or one for all.
  std::vector<double> lengths = {};
  /// The boundary conditions: one for each axis, or one for all.
  std::vector<Boundary> boundaries = {Boundary::periodic};
  /// If set, the solver inverts second-order central differences exactly, and not the Laplacian itself.
  bool finite_differences = false;
};

/// Solves laplacian(u) = f. If all boundaries are periodic or Neumann, it ignores the mean of f, and u has none.
class WEFFT_API Poisson {
 public:
  /// Plans the solver. Collective. `grid` gives the shape, the precision, the batch and how f and u are held; the
  /// boundaries choose the transforms.
  Poisson(const Context& context, const Problem& grid, const Domain& domain, const PlanOptions& options = {});

  /// Writes the solution for `f` into `u`. It takes arrays as `Plan::run` does. Collective.
  template <class Source, class Target>
  void solve(const Source& f, Target&& u, Stream stream = nullptr) {
    plan_.run(f, u, green_ ? std::vector<Binding>{{"green", *green_}} : std::vector<Binding>{}, stream);
  }

  /// Solves on raw pointers, with one entry for each rank of this process. The entries need no ports.
  void execute(std::span<const Arguments> arguments);

  /// The plan gives the layouts of f and u, and allocates them.
  const Plan& plan() const { return plan_; }

 private:
  Plan plan_;
  std::shared_ptr<Array<std::byte>> green_;
};

}  // namespace wefft
