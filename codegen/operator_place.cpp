#include "codegen/operator_place.hpp"

#include <fmt/ranges.h>

#include "codegen/sweep_arguments.hpp"

namespace wefft {
namespace {

// Sets `at.k[axis]` from `at.index[axis]`, and doubles `at.weight` where due. `length` is that in real space.
void write_mode(SourceText& out, Kind kind, int axis, Index length) {
  const std::string index = fmt::format("at.index[{}]", axis);
  const std::string wavenumber =
      kind == c2c                 ? fmt::format("{0} < {1} ? {0} : {0} - {2}", index, ceil_div(length, 2), length)
      : kind == Kind::halfcomplex ? fmt::format("{0} <= {1} ? {0} : {2} - {0}", index, length / 2, length)
                                  : index;
  out.line("at.k[{}] = double({});", axis, wavenumber);
  if (kind == r2c || kind == Kind::halfcomplex)
    out.line("if ({0} != 0 && {0} != {1}) at.weight *= 2;", index, length % 2 == 0 ? length / 2 : 0);
}

}  // namespace

std::string point_type(const Apply& apply) {
  return fmt::format("::wefft::op::{}<{}>", apply.space == Space::real ? "Point" : "Mode",
                     apply.frame.shape.size() - 1);
}

std::string OperatorPlace::slice_start(int dim) const {
  const auto start = std::ranges::find(sweep_.ports, slice_start_port(dim), &PortMap::port);
  return start == sweep_.ports.end() ? "" : "a." + member_name(*start);
}

std::string OperatorPlace::index(int dim) const {
  const std::string start = slice_start(dim);
  return fmt::format("{}{}p.at[{}]", start.empty() ? "" : start + " + ",
                     apply_.whole_dim() == dim ? "" : fmt::format("Index(a.lower_{}) + ", dim), dim);
}

std::string OperatorPlace::line_index(Space space) const {
  const Fold& fold = apply_.frame.fold.value();
  return fmt::format("({}) * {}LL + ({}) * {}LL", index(Fold::kRowDim), space == Space::real ? fold.columns : 1,
                     index(Fold::kColumnDim), space == Space::real ? 1 : fold.rows);
}

std::string OperatorPlace::table_index(int axis) const {
  const std::string start = slice_start(axis + 1);
  return fmt::format("at.index[{}]{}", axis, start.empty() ? "" : " - " + start);
}

void OperatorPlace::write_function(SourceText& out) const {
  const Frame& frame = apply_.frame;
  out.line("static WEFFT_DEVICE auto place_of(const Arguments& a, const Point& p) {{");
  out.line("{} at{{}};", point_type(apply_));
  out.line("at.member = {};", index(0));
  out.line("at.shape = {{{}}};", fmt::join(frame.shape.begin() + 1, frame.shape.end(), ", "));
  if (apply_.space == Space::spectral) out.line("at.weight = 1;");
  if (frame.is_sphere) {
    out.line("const WaveVector g = load_constant(a.wave_vectors + (p.at[1] + p.at[2] + p.at[3]));");
    if (frame.real_length > 0) out.line("if ((g.along[0] | g.along[1] | g.along[2]) != 0) at.weight = 2;");
  }
  for (int dim = 1; dim < count(frame.shape); ++dim) {
    if (frame.is_sphere) {
      out.line("at.k[{0}] = g.along[{0}];", dim - 1);
      out.line("at.index[{0}] = (g.along[{0}] % {1} + {1}) % {1};", dim - 1, frame.shape[dim]);
      continue;
    }
    out.line("at.index[{}] = {};", dim - 1, frame.fold ? line_index(apply_.space) : index(dim));
    const Kind kind = apply_.space == Space::spectral ? frame.kinds[dim] : Kind::none;
    if (kind != Kind::none) write_mode(out, kind, dim - 1, kind == r2c ? frame.real_length : frame.shape[dim]);
  }
  out.line("return at;");
  out.line("}}");
}

}  // namespace wefft
