#include "planner/streaming/moved_operators.hpp"

#include <fmt/core.h>

#include "planner/ir/operator_sweeps.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// The statements declare and set a new `at`, from `inner`, which is the kernel's.
Operator seeing(Operator user, const std::string& statements) {
  user.body = fmt::format(
      "const auto wefft_at = [&](const auto& inner) {{ {} return at; }}(at);\n"
      "{{ const auto at = wefft_at;\n#line 1 \"{}\"\n{}\n}}",
      statements, user.name, user.body);
  return user;
}

Operator on_fold(Operator user, Fold fold, Kind kind, Space space) {
  const bool is_real = space == Space::real;
  const Index length = fold.rows * fold.columns;
  std::string statements = fmt::format(
      "::wefft::op::{}<1> at{{}}; at.member = inner.member; at.shape[0] = inner.shape[0] * inner.shape[1]; "
      "at.index[0] = inner.index[0] * {} + inner.index[1] * {};",
      is_real ? "Point" : "Mode", is_real ? fold.columns : 1, is_real ? 1 : fold.rows);
  if (!is_real) {
    statements += " at.weight = inner.weight; ";
    statements += fold.rows == 1 ? "at.k[0] = inner.k[1];" : mode_source(kind, 0, length);
  }
  const bool has_half = !is_real && kind == r2c && fold.rows > 1;
  if (has_half) statements += fmt::format(" at.shape[0] = {}LL;", length / 2 + 1);
  if (user.line_axis) user.line_axis = 1;
  for (Port& port : user.ports) {
    if (port.role != Role::table) continue;
    port.axis = fold.rows == 1 ? 1 : 0;
    if (fold.rows > 1) port.role = Role::field;
  }
  user = seeing(std::move(user), statements);
  if (has_half)
    user.body.insert(0, fmt::format("if (at.index[0] + at.index[1] * {}LL > {}LL) return;\n", fold.rows, length / 2));
  return user;
}

}  // namespace

std::string tile_start_port(int dim) { return fmt::format("wefftTileStart{}", dim); }

Operator on_tiles(Operator user, const Problem& problem, Space space, const std::vector<int>& cut_dims) {
  const Dimensions dimensions(problem);
  std::string statements = "auto at = inner;";
  for (int dim : cut_dims) {
    user.ports.push_back({tile_start_port(dim), Role::parameter, PortType::integer});
    if (dim == 0) {
      statements += fmt::format(" at.member += {};", tile_start_port(dim));
      continue;
    }
    const Index extent = (space == Space::real ? dimensions.real_space : dimensions.spectrum)[dim];
    statements += fmt::format(" at.index[{0}] += {1}; at.shape[{0}] = {2};", dim - 1, tile_start_port(dim), extent);
    const Kind kind = dimensions.kinds[dim];
    const Index real_length = problem.pad_in == PadIn::spectrum ? problem.shape[dim - 1] : dimensions.lengths[dim];
    if (space == Space::spectral && kind != Kind::none) statements += " " + mode_source(kind, dim - 1, real_length);
  }
  return seeing(std::move(user), statements);
}

Problem on_two_axes(const Problem& problem, Fold fold) {
  Problem two = problem;
  two.shape = {fold.rows, fold.columns};
  const Kind kind = axis_kinds(problem).front();
  two.kind = {fold.rows == 1 ? Kind::none : c2c, kind};
  two.numbers = Dimensions(problem).input_element.is_complex ? Numbers::complex : Numbers::real;
  if (problem.element_bytes != 0) two.numbers = Numbers::automatic;
  two.pad = {};
  two.padded_shape = {fold.rows, Dimensions(problem).lengths.back() / fold.rows};
  two.input = {.interleaved = problem.input.interleaved};
  two.output = {.order = fold.rows == 1 ? c_order : fortran_order, .interleaved = problem.output.interleaved};
  if (kind == r2c && fold.rows > 1) {
    two.shape = two.padded_shape = {fold.rows, fold.columns, 1};
    two.kind = {c2c, c2c, r2c};
    two.input.order = {2, 0, 1};
    two.in_place = false;
  }
  if (problem.pipeline.empty()) return two;
  const std::vector<Space> spaces = outline_of(problem).spaces;
  for (int stage = 0; stage < count(two.pipeline); ++stage) {
    if (auto* user = std::get_if<Operator>(&two.pipeline[stage])) *user = on_fold(*user, fold, kind, spaces[stage]);
  }
  return two;
}

}  // namespace wefft
