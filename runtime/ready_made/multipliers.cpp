// Convolution and derivatives.
#include <algorithm>

#include "planner/problem/dimensions.hpp"
#include "runtime/ready_made/axes.hpp"
#include "wefft/ready_made.hpp"

namespace wefft {
namespace {

constexpr int kHighestOrder = 16;

bool has_complex_spectrum(const Problem& problem) {
  const auto is = [](auto... wanted) { return [=](Kind kind) { return ((kind == wanted) || ...); }; };
  if (std::ranges::any_of(problem.kind.list, is(c2c, r2c))) return true;
  return problem.numbers == Numbers::automatic ? std::ranges::all_of(problem.kind.list, is(Kind::none))
                                               : problem.numbers == Numbers::complex;
}

// On the finer points, that mode is an ordinary one. Padding for other axes than the problem's is refused later.
bool keeps_nyquist(const Problem& problem, int axis) {
  const std::size_t given = problem.padded_shape.empty() ? problem.pad.list.size() : problem.padded_shape.size();
  const bool fits = given == problem.shape.size() || (given == 1 && problem.padded_shape.empty());
  return problem.nyquist == Nyquist::keep && fits &&
         padded_length(problem, axis) > static_cast<double>(problem.shape[axis]);
}

// Returns the derivative's factors, each after a `*`. Their product alone could overflow where the derivative does not.
std::string derivative_source(const Problem& problem, const std::vector<double>& lengths,
                              const std::vector<int>& orders) {
  if (orders.size() != lengths.size()) {
    throw BadRequest(
        fmt::format("a derivative has {} orders; give one for each of the {} axes", orders.size(), lengths.size()));
  }
  const std::vector<Kind> kinds = ready_made::kinds_of_axes(problem);
  std::string factors;
  int total = 0;
  for (int axis = 0; axis < std::ssize(orders); ++axis) {
    const int order = orders[axis];
    const bool is_odd = order % 2 != 0;
    if (order < 0 || order > kHighestOrder) {
      throw BadRequest(fmt::format("a derivative has the order {}; the limit is 0 to {}", order, kHighestOrder));
    }
    if ((order > 0 && kinds[axis] == Kind::none) || (is_odd && kinds[axis] != c2c && kinds[axis] != r2c)) {
      throw BadRequest(fmt::format(
          "axis {} has no derivative of order {}; an odd one needs the kind c2c or r2c, and an even one a transform",
          axis, order));
    }
    for (int times = 0; times < order; ++times)
      factors += " * " + ready_made::wavenumber_source(kinds[axis], axis, lengths[axis]);
    if (is_odd && !keeps_nyquist(problem, axis))
      factors += fmt::format(" * Real(2 * std::abs(at.k[{}]) != {})", axis, problem.shape[axis]);
    total += order;
  }
  return factors + (total % 4 < 2 ? "" : " * Real(-1)") + (total % 2 == 0 ? "" : " * Complex(0, 1)");
}

}  // namespace

Problem convolution(Problem problem, std::optional<PortType> kernel) {
  const PortType type = kernel.value_or(has_complex_spectrum(problem) ? PortType::complex : PortType::real);
  if (type == PortType::complex && !has_complex_spectrum(problem)) {
    throw BadRequest("the spectrum is real, so a convolution's kernel must be too");
  }
  return ready_made::with_spectral_operator(
      std::move(problem), {.name = "convolve", .body = "out[0] *= kernel;", .ports = {{"kernel", Role::field, type}}});
}

Problem derivatives(Problem problem, const std::vector<double>& lengths, const std::vector<std::vector<int>>& orders) {
  if (orders.empty()) throw BadRequest("there are no derivatives to take; give their orders, as in {{1, 0, 0}}");
  if (problem.pad_in == PadIn::real_space) {
    throw BadRequest("derivatives cannot pad in real space, where the zeros would make a jump");
  }
  if (problem.norm == Norm::none) problem.norm = Norm::backward;
  const std::vector<double> all_lengths = ready_made::lengths_of_axes(problem, lengths);
  Operator user{.name = "differentiate", .outputs = static_cast<int>(orders.size())};
  for (int field = 0; field < user.outputs; ++field) {
    user.body += fmt::format("out[{}] = in[0]{};\n", field, derivative_source(problem, all_lengths, orders[field]));
  }
  return ready_made::with_spectral_operator(std::move(problem), std::move(user));
}

}  // namespace wefft
