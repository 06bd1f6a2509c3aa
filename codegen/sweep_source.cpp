#include "codegen/sweep_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/kernel_source.hpp"
#include "codegen/leg_source.hpp"
#include "codegen/operator_source.hpp"
#include "codegen/sweep_arguments.hpp"
#include "codegen/twiddles.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

std::string joined(const std::vector<std::string>& terms, std::string_view separator, std::string_view if_none) {
  return terms.empty() ? std::string(if_none) : fmt::format("{}", fmt::join(terms, separator));
}

class SweepWriter {
 public:
  SweepWriter(SourceText& out, const KernelPart& part)
      : out_(out), part_(part), sweep_(part.sweep), shape_(part.shape) {}

  void write(const KernelShape& kernel, const Sweep& whole) {
    out_.line("struct {} {{", part_.name);
    out_.line("using Arguments = KernelArguments{};", kernel.parts.size() > 1 ? fmt::format("::{}", part_.name) : "");
    out_.line("using Real = {};", sweep_.load_form.element.precision == f32 ? "float" : "double");
    out_.line("using Source = {};", type_of(sweep_.load_form.element));
    out_.line("using Loaded = {};", type_of(sweep_.load_form.element.widened()));
    out_.line("using Target = {};", type_of(sweep_.store_form.element));
    out_.line("using Index = {};", kernel.wide_indices ? "long long" : "int");
    out_.line("using Count = unsigned {};", kernel.wide_indices ? "long long" : "int");
    out_.line("using Point = PointOf<Index, {}>;\n", sweep_.extents.size());
    const ScaleShares shares = scale_shares(sweep_);
    out_.line("static constexpr Real kLoadScale = Real({}), kStoreScale = Real({});", shares.load, shares.store);
    if (!shares.steps.empty())
      out_.line("static constexpr double kStepScales[] = {{{}}};", fmt::join(shares.steps, ", "));
    out_.line("static constexpr int kThreads = {}, kWidth = {};", shape_.threads, shape_.vector_width);
    out_.line("static constexpr Reuse kLoadReuse = Reuse::{}, kStoreReuse = Reuse::{};", part_.load_reuse,
              part_.store_reuse);
    write_body_constants(out_, part_);
    write_locate(shape_.walk, "Arguments", "Point");
    if (shape_.kind == SweepKind::copy_transposed) write_contains();
    if (shape_.kind == SweepKind::copy_segments || shape_.kind == SweepKind::transform) write_rows();
    if (shape_.kind == SweepKind::symmetrize) write_mirrored();
    if (shape_.kind == SweepKind::copy_segments) {
      write_piece_along_row("source", "load", sweep_.load_form);
      write_piece_along_row("target", "store", sweep_.store_form);
    }
    if (!shape_.holds_source) write_map("const Source* source", "load", sweep_.load_form);
    if (!shape_.holds_target) write_map("Target* target", "store", sweep_.store_form);
    if (kernel.has_legs() && shape_.kind == SweepKind::transform) {
      write_leg(out_, whole, kernel, static_cast<int>(&part_ - kernel.parts.data()));
    } else if (shape_.kind == SweepKind::transform) {
      if (shape_.holds_source) write_held_side("const Source* source", "Source");
      if (shape_.holds_target) write_held_side("Target* target", "Target");
    }
    if (sweep_.load_form.missing) write_missing("source", *sweep_.load_form.missing);
    if (sweep_.store_form.missing) write_missing("target", *sweep_.store_form.missing);
    if (const auto* apply = find_node<Apply>(sweep_.body)) write_operators(*apply);
    out_.line("}};\n");
  }

  // Writes the function that sets the point of a work item, and returns whether the rank's box has it.
  void write_locate(const Walk& walk, std::string_view arguments, std::string_view point) {
    out_.line("");
    out_.line("static WEFFT_DEVICE bool locate(const {}& a, Count item, {}& p) {{", arguments, point);
    std::vector<std::string> conditions;
    for (auto digit = walk.rbegin(); digit != walk.rend(); ++digit) {
      std::string scaled = digit->step == 1 ? "" : fmt::format(" * {}", digit->step);
      if (digit->margin > 0) scaled += fmt::format(" - {}", digit->margin);
      if (digit + 1 == walk.rend()) {
        out_.line("p.at[{}] = item{};", digit->dim, scaled);
      } else {
        out_.line("p.at[{}] = take_digit<Count>(item, {}){};", digit->dim, digit_count(*digit), scaled);
      }
      if (digit->margin > 0) conditions.push_back(fmt::format("p.at[{}] >= 0", digit->dim));
      if (digit->multiple > 1 || digit->margin > 0)
        conditions.push_back(fmt::format("p.at[{}] < {}", digit->dim, extent(digit->dim)));
    }
    conditions.insert(conditions.begin(), "item < " + (walk.empty() ? "1" : digit_count(walk.front())));
    out_.line("return {};", fmt::join(conditions, " && "));
    out_.line("}}");
  }

 private:
  std::string extent(int dim) const {
    return sweep_.extents[dim].is_fixed() ? std::to_string(sweep_.extents[dim].most)
                                          : fmt::format("Index(a.extent_{})", dim);
  }

  std::string digit_count(const Digit& digit) const {
    const Bound& bound = sweep_.extents[digit.dim];
    if (bound.is_fixed()) return std::to_string(digit.count(bound.most));
    const Index unit = std::max(digit.step, digit.multiple);
    const std::string span =
        fmt::format("a.extent_{}", digit.dim) + (digit.margin > 0 ? fmt::format(" + {}", 2 * digit.margin) : "");
    if (unit == 1) return fmt::format("Count({})", span);
    return fmt::format("ceil_div<Count>({}, {}) * {}", span, unit, unit / digit.step);
  }

  void write_operators(const Apply& apply) {
    out_.line("static WEFFT_DEVICE Count members(const Arguments& a) {{ return {} / {}; }}", extent(0),
              apply.fields_in_box());
    for (const PortMap& port : sweep_.ports) {
      if (!is_field(port.port.role)) continue;
      write_map(fmt::format("{}* {}", pointee_of(port), member_name(port)), member_name(port), port.form);
    }
    write_operator_functions(out_, sweep_);
  }

  void write_held_side(std::string_view signature, std::string_view element) {
    out_.line("static WEFFT_DEVICE {}(const Arguments&, const Point& p) {{", signature);
    out_.line("return held_element<{}, kContiguous ? 1 : kLines, Real>(p.held, p.at[kDim]);", element);
    out_.line("}}");
  }

  void write_contains() {
    std::vector<std::string> conditions;
    for (const Digit& digit : shape_.walk) {
      if (digit.step > 1) conditions.push_back(fmt::format("p.at[{}] < {}", digit.dim, extent(digit.dim)));
    }
    out_.line("static WEFFT_DEVICE bool contains(const Arguments& a, const Point& p) {{");
    out_.line("return {};", fmt::join(conditions, " && "));
    out_.line("}}");
  }

  void write_missing(std::string_view side, const Box& corner) {
    std::vector<std::string> conditions;
    for (int dim = 1; dim < count(corner.lower); ++dim) {
      conditions.push_back(fmt::format("p.at[{0}] >= Index({1} - a.lower_{0})", dim, corner.lower[dim]));
    }
    out_.line("static WEFFT_DEVICE bool is_missing_in_{}(const Arguments& a, const Point& p) {{", side);
    out_.line("return {};", fmt::join(conditions, " && "));
    out_.line("}}");
  }

  void write_rows() {
    const int dim = shape_.walk.empty() ? 0 : shape_.walk.back().dim;
    out_.line("static constexpr int kRowDim = {};", dim);
    out_.line("static constexpr bool kHasRaggedGaps = {};", shape_.has_ragged_gaps);
    out_.line("static WEFFT_DEVICE Index row_points(const Arguments& a) {{ return {}; }}", extent(dim));
  }

  void write_mirrored() {
    const std::vector<int>& dims = find_node<Symmetrize>(sweep_.body)->dims;
    out_.line("static WEFFT_DEVICE Point mirrored(Point p) {{");
    for (int index = 0; index + 1 < count(dims); ++index) {
      out_.line("p.at[{0}] = ({1} - p.at[{0}]) % {1};", dims[index], extent(dims[index]));
    }
    out_.line("return p;");
    out_.line("}}");
  }

  std::string block_along(const Cut& cut) const {
    const std::string block_of = fmt::format("block_of<Count, {}, {}>", cut.length, cut.parts);
    if (!cut.spans) return fmt::format("({0}(p.at[{1}] + a.lower_{1}) - {0}(a.lower_{1}))", block_of, cut.dim);
    const auto* transform = find_node<Transform>(sweep_.body);
    const bool along_lines = transform != nullptr && transform->dim == cut.dim && !transform->factor;
    return fmt::format("{}(p.at[{}]{})", block_of, cut.dim, along_lines ? ", p.first, p.last" : "");
  }

  static std::string listed_along(std::string_view name, int dim) {
    return fmt::format("load_constant(a.{0}_along_{1} + p.at[{1}])", name, dim);
  }

  // Writes the function that gives the part of a piece's number that changes along a row.
  void write_piece_along_row(std::string_view function, std::string_view name, const MapForm& form) {
    const int dim = shape_.walk.back().dim;
    const auto cut = std::ranges::find(form.cuts, dim, &Cut::dim);
    const bool is_listed = std::ranges::count(form.listed_dims, dim) > 0;
    out_.line("static WEFFT_DEVICE int {}_piece(const Arguments& a, const Point& p) {{ return {}; }}", function,
              is_listed                ? listed_along(name, dim)
              : cut != form.cuts.end() ? block_along(*cut)
                                       : "0");
  }

  static std::string place_along(const MapForm& form, int dim) {
    const std::optional<Shuffle>& shuffle = form.shuffle;
    if (!shuffle || shuffle->dim != dim) return fmt::format("p.at[{}]", dim);
    return fmt::format("Index(shuffled<Count, {}, {}, {}>(p.at[{}]))", shuffle->length, shuffle->blocks,
                       shuffle->thickness, dim);
  }

  // A piece's origin is where the corner of the kernel's box would be, if the piece reached that far.
  void write_map(std::string_view signature, std::string_view name, const MapForm& form) {
    std::vector<std::string> piece_terms;
    Index radix = form.most_pieces();
    for (const Cut& cut : form.cuts) {
      radix /= cut.most_pieces;
      piece_terms.push_back(block_along(cut) + (radix == 1 ? "" : fmt::format(" * {}", radix)));
    }
    for (int dim : form.listed_dims) piece_terms.push_back(listed_along(name, dim));
    std::string piece = joined(piece_terms, " + ", "0");
    if (form.listed_dims.size() > 1) piece = fmt::format("load_constant(a.{}_cells + ({}))", name, piece);
    std::vector<std::string> offset_terms;
    for (int dim : form.order) {
      const Bound& stride = form.strides[dim];
      offset_terms.push_back(place_along(form, dim) + (!stride.is_fixed()
                                                           ? fmt::format(" * Index(piece.stride_{})", dim)
                                                       : stride.most == 1 ? ""
                                                                          : fmt::format(" * {}", stride.most)));
    }
    out_.line("static WEFFT_DEVICE {}(const Arguments& a, const Point& p) {{", signature);
    out_.line("const auto& piece = a.{}[{}];", name, piece);
    out_.line("return piece.origin + ({});", joined(offset_terms, " + ", "0"));
    out_.line("}}");
  }

  SourceText& out_;
  const KernelPart& part_;
  const Sweep& sweep_;
  const SweepShape& shape_;
};

void write_planes(SourceText& out, const KernelStep& kernel, const KernelShape& shape) {
  const auto tiles_of = [](const KernelPart& part) { return blocks_for(part.shape, most_extents(part.sweep)); };
  const Sweep& second = kernel.sweeps[1];
  const int row_dim = second.load_form.order.back();
  out.line("struct Planes {{");
  out.line("using Index = First::Index;");
  out.line("using Count = First::Count;");
  out.line("static constexpr unsigned kFirstTiles = {}, kSecondTiles = {}, kLead = {};", tiles_of(shape.parts[0]),
           tiles_of(shape.parts[1]), kernel.lead_planes);
  out.line("static constexpr bool kDiscards = {};", second.discards_source);
  out.line("static constexpr int kRowDim = {}, kRowPoints = {}, kLoadedPoints = {};", row_dim,
           second.extents[row_dim].most, second.extents[find_node<Transform>(second.body)->dim].most);
  SweepWriter(out, shape.parts[0]).write_locate(shape.planes, "First::Arguments", "First::Point");
  out.line("}};\n");
}

}  // namespace

std::string sweep_structs(const KernelStep& kernel, const KernelShape& shape) {
  SourceText out;
  for (const KernelPart& part : shape.parts) SweepWriter(out, part).write(shape, kernel.sweeps.front());
  if (kernel.sweeps.size() > 1) write_planes(out, kernel, shape);
  return out.text();
}

}  // namespace wefft
