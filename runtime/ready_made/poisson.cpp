#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/plan/state.hpp"
#include "runtime/ready_made/axes.hpp"
#include "wefft/ready_made.hpp"

namespace wefft {
namespace {

using ready_made::for_each_axis;
using ready_made::lengths_of_axes;

bool is_free(const Domain& domain) { return std::ranges::count(domain.boundaries, Boundary::free) > 0; }

std::vector<Kind> kinds_for(const Problem& grid, const Domain& domain) {
  std::vector<Kind> kinds;
  for (Boundary boundary : for_each_axis(grid, domain.boundaries, "boundaries")) {
    kinds.push_back(boundary == Boundary::neumann ? Kind::dct2 : boundary == Boundary::dirichlet ? Kind::dst2 : c2c);
  }
  // The periodic axis that is fastest in memory is halved.
  std::vector<int> axes = grid.input.order.axes;
  const int last = static_cast<int>(kinds.size()) - 1;
  for (int axis = 0; axis <= last && grid.input.order.axes.empty(); ++axis) {
    axes.push_back(grid.input.order.named == fortran_order ? last - axis : axis);
  }
  const auto halved = std::find_if(axes.rbegin(), axes.rend(),
                                   [&](int axis) { return axis >= 0 && axis <= last && kinds[axis] == c2c; });
  if (halved != axes.rend() && grid.numbers != Numbers::complex) kinds[*halved] = r2c;
  return kinds;
}

// Lengths are in units of the longest side, since the square of a galaxy's wavenumber in metres underflows in f32.
Operator inverse_laplacian(const Problem& problem, const Domain& domain) {
  std::vector<double> lengths = lengths_of_axes(problem, domain.lengths);
  const double unit = std::ranges::max(domain.lengths);
  for (double& length : lengths) length /= unit;
  std::string body = "Real squares = 0, k;\n";
  for (int axis = 0; axis < std::ssize(lengths); ++axis) {
    body += fmt::format("k = {};\n", ready_made::wavenumber_source(problem.kind.list[axis], axis, lengths[axis]));
    const double half_cell = lengths[axis] / static_cast<double>(2 * problem.shape[axis]);
    if (domain.finite_differences)
      body += fmt::format("k = std::sin(k * Real({:#})) * Real({:#});\n", half_cell, 1 / half_cell);
    body += "squares += k * k;\n";
  }
  body += fmt::format("out[0] = in[0] * (squares > 0 ? Real(-{0:#}) / squares : Real(0)) * Real({0:#});", unit);
  return {.name = "invert_laplacian", .body = body};
}

Problem poisson_problem(Problem problem, const Domain& domain) {
  if (!problem.pad.list.empty() || !problem.padded_shape.empty() || problem.sphere) {
    throw BadRequest("Poisson chooses its own transforms; leave out the padding and the sphere");
  }
  lengths_of_axes(problem, domain.lengths);
  problem.kind = kinds_for(problem, domain);
  problem.norm = Norm::backward;
  problem.output = {.order = problem.input.order};
  problem.output_distribution = OutputDistribution::transposed;
  if (!is_free(domain)) return ready_made::with_spectral_operator(problem, inverse_laplacian(problem, domain));
  const auto free_axes = std::ranges::count(for_each_axis(problem, domain.boundaries, "boundaries"), Boundary::free);
  if (free_axes != 3 || problem.shape.size() != 3 || domain.finite_differences) {
    throw Unsupported("free space needs three axes, all of which are free, and no finite differences");
  }
  problem.pad = 2;
  problem.pad_in = PadIn::real_space;
  return ready_made::with_spectral_operator(
      problem, {.name = "apply_green", .body = "out[0] *= green;", .ports = {{"green", Role::field}}});
}

// Ewald's split of -1 / (4 pi r). The smooth part is sampled on the doubled grid and transformed, and the singular
// part has a spectrum in closed form. At this width, the aliases of the one are as small as the images of the other:
// exp(-pi n / 2) on a cube of n points a side.
std::vector<PipelineStage> green_stages(const Problem& problem, const std::vector<double>& lengths) {
  std::vector<double> cells;
  for (int axis = 0; axis < 3; ++axis) cells.push_back(lengths[axis] / static_cast<double>(problem.shape[axis]));
  const double width = std::sqrt(2 * std::ranges::max(cells) * std::ranges::min(lengths) / std::numbers::pi);
  const std::string constants =
      fmt::format("const double cell[] = {{{:#}, {:#}, {:#}}}, width = {:#}, pi = {};\ndouble squares = 0;\n", cells[0],
                  cells[1], cells[2], width, std::numbers::pi);
  const Operator smooth{.name = "smooth_part", .body = constants + R"(
for (int a = 0; a < 3; ++a) {
  const double x = cell[a] * double(std::min(at.index[a], at.shape[a] - at.index[a]));
  squares += x * x;
}
const double r = std::sqrt(squares);
out[0] = Real(cell[0] * cell[1] * cell[2] / (-4 * pi) * (r > 0 ? std::erf(r / width) / r : 2 / (width * std::sqrt(pi))));)"};
  std::string body = constants;
  for (int axis = 0; axis < 3; ++axis) {
    body += fmt::format("squares += std::pow(at.k[{}] * {:#}, 2);\n", axis, std::numbers::pi / lengths[axis]);
  }
  body +=
      "const double spread = width * width / 4;\n"
      "green = Real(in[0].real() + (squares > 0 ? std::expm1(-squares * spread) / squares : -spread));";
  return {smooth, Direction::forward,
          Operator{.name = "singular_part", .body = body, .outputs = 0, .ports = {{"green", Role::batch_sum}}}};
}

Array<std::byte> green_function(const Context& context, const Plan& solver, const Domain& domain) {
  const Problem& problem = solver.problem();
  Problem doubled{.kind = problem.kind, .precision = problem.precision, .overwrite_source = true};
  for (std::int64_t length : problem.shape) doubled.shape.push_back(2 * length);
  doubled.output.order = problem.output.order;
  for (int rank = 0; rank < context.size(); ++rank)
    doubled.output.blocks.push_back({solver.layout("green", rank).box()});
  doubled.pipeline = green_stages(problem, lengths_of_axes(problem, domain.lengths));
  Plan plan(context, doubled, {.effort = Effort::estimate});
  Array<std::byte> unread = plan.make_input<std::byte>();
  Array<std::byte> none = plan.make_output<std::byte>();
  Array<std::byte> green = solver.make_array<std::byte>("green");
  plan.run(unread, none, {{"green", green}});
  context.synchronize();
  return green;
}

// A process that refused its own grid or domain would leave the others waiting for its plan.
Problem agreed_poisson_problem(const Context& context, const Problem& grid, const Domain& domain) {
  detail::ContextState& state = *detail::Access::state(context);
  state.begin_collective("makes a plan");
  Problem problem;
  state.team.together([&] { problem = poisson_problem(grid, domain); });
  return problem;
}

}  // namespace

Poisson::Poisson(const Context& context, const Problem& grid, const Domain& domain, const PlanOptions& options)
    : plan_(context, agreed_poisson_problem(context, grid, domain), options) {
  if (!is_free(domain)) return;
  green_ = std::make_shared<Array<std::byte>>(green_function(context, plan_, domain));
  detail::Access::state(plan_)->bound_array = green_;
}

void Poisson::execute(std::span<const Arguments> arguments) {
  std::vector<Arguments> bound(arguments.begin(), arguments.end());
  if (green_ && std::ssize(bound) == green_->local_ranks()) {
    for (int local = 0; local < green_->local_ranks(); ++local) bound[local].ports = {green_->data(local)};
  }
  plan_.execute(Direction::forward, bound);
}

}  // namespace wefft
