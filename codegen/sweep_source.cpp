#include "codegen/sweep_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/body_source.hpp"
#include "codegen/kernel_source.hpp"
#include "codegen/operator_source.hpp"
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
  SweepWriter(const Sweep& sweep, const SweepShape& shape, std::string& text)
      : sweep_(sweep), shape_(shape), text_(text) {}

  void write(const SweepStruct& as, bool wide_indices) {
    text_ += fmt::format("struct {} {{\n", as.name);
    line("using Real = {};", sweep_.load_form.element.precision == f32 ? "float" : "double");
    line("using Source = {};", type_of(sweep_.load_form.element));
    line("using Loaded = {};", type_of(sweep_.load_form.element.widened()));
    line("using Target = {};", type_of(sweep_.store_form.element));
    line("using Index = {};", wide_indices ? "long long" : "int");
    line("using Count = unsigned {};", wide_indices ? "long long" : "int");
    line("using Point = PointOf<Index, {}>;\n", sweep_.extents.size());
    const ScaleShares shares = scale_shares(sweep_);
    line("static constexpr Real kLoadScale = Real({}), kStoreScale = Real({});", shares.load, shares.store);
    if (!shares.stages.empty())
      line("static constexpr double kStageScales[] = {{{}}};", fmt::join(shares.stages, ", "));
    line("static constexpr int kThreads = {}, kWidth = {};", shape_.threads, shape_.vector_width);
    line("static constexpr Reuse kLoadReuse = Reuse::{}, kStoreReuse = Reuse::{};", as.load_reuse, as.store_reuse);
    for (const std::string& constants : body_constants(sweep_, shape_)) line("{}", constants);
    write_arguments();
    write_locate(shape_.walk, "Arguments", "Point");
    if (shape_.kind == SweepKind::copy_transposed) write_contains();
    if (shape_.kind == SweepKind::copy_segments || shape_.kind == SweepKind::transform) write_rows();
    if (shape_.kind == SweepKind::symmetrize) write_mirrored();
    if (shape_.kind == SweepKind::copy_segments) {
      write_slice("source", "load", sweep_.load_form);
      write_slice("target", "store", sweep_.store_form);
    }
    write_side("const Source* source", "Source", "load", sweep_.load_form, shape_.load);
    write_side("Target* target", "Target", "store", sweep_.store_form, shape_.store);
    if (sweep_.load_form.missing) write_missing("source", *sweep_.load_form.missing);
    if (sweep_.store_form.missing) write_missing("target", *sweep_.store_form.missing);
    if (const auto* apply = find_node<Apply>(sweep_.body)) write_operators(*apply);
    text_ += "};\n\n";
  }

  // Sets the point of a work item, and says whether the rank's box has it.
  void write_locate(const Walk& walk, std::string_view arguments, std::string_view point) {
    text_ += "\n";
    line("static WEFFT_DEVICE bool locate(const {}& a, Count item, {}& p) {{", arguments, point);
    std::vector<std::string> conditions;
    for (auto digit = walk.rbegin(); digit != walk.rend(); ++digit) {
      std::string scaled = digit->step == 1 ? "" : fmt::format(" * {}", digit->step);
      if (digit->margin > 0) scaled += fmt::format(" - {}", digit->margin);
      if (digit + 1 == walk.rend()) {
        line("  p.at[{}] = item{};", digit->dim, scaled);
      } else {
        line("  p.at[{}] = take_digit<Count>(item, {}){};", digit->dim, digit_count(*digit), scaled);
      }
      if (digit->margin > 0) conditions.push_back(fmt::format("p.at[{}] >= 0", digit->dim));
      if (digit->multiple > 1 || digit->margin > 0)
        conditions.push_back(fmt::format("p.at[{}] < {}", digit->dim, extent(digit->dim)));
    }
    conditions.insert(conditions.begin(), "item < " + (walk.empty() ? "1" : digit_count(walk.front())));
    line("  return {};", fmt::join(conditions, " && "));
    line("}}");
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += "  " + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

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

  void write_arguments() {
    text_ += "\n";
    line("struct Arguments {{");
    for (int dim : shape_.extent_dims) line("  long long extent_{};", dim);
    for (int dim : shape_.lower_dims) line("  long long lower_{};", dim);
    if (shape_.kind == SweepKind::transform) line("  const Complex<Real>* twiddles;");
    for (const auto& [end, is_prologue] : ends_of(sweep_.body)) {
      if (has_roots(*end, is_prologue)) line("  const Complex<Real>* {}_roots;", is_prologue ? "in" : "out");
    }
    if (const Selection* selection = selection_of(sweep_.body)) {
      line("  const Run* runs;");
      if (selection->has_entries) line("  const int* entries;");
    }
    write_pieces("const Source", "load", sweep_.load_form, shape_.load);
    write_pieces("Target", "store", sweep_.store_form, shape_.store);
    if (const auto* apply = find_node<Apply>(sweep_.body)) write_operator_arguments(*apply);
    line("}};");
  }

  static std::string element_of(const PortMap& port) {
    return (is_written(port.port.role) ? "" : "const ") + type_of(port.form.element);
  }

  void write_operator_arguments(const Apply& apply) {
    if (sums_of(apply) > 0) line("  long long tiles; double* shares; unsigned* arrivals;");
    if (apply.is_sphere) line("  const WaveVector* wave_vectors;");
    for (const PortMap& port : sweep_.ports) {
      if (is_field(port.port.role)) {
        write_pieces(element_of(port), member_name(port), port.form, map_arguments(port.form));
      } else {
        line("  {}", plain_member(port));
      }
    }
  }

  void write_operators(const Apply& apply) {
    line("static WEFFT_DEVICE Count members(const Arguments& a) {{ return {} / {}; }}", extent(0), apply.inputs());
    for (const PortMap& port : sweep_.ports) {
      if (!is_field(port.port.role)) continue;
      write_map(fmt::format("{}* {}", element_of(port), member_name(port)), member_name(port), port.form,
                map_arguments(port.form));
    }
    for (const std::string& text : operator_functions(sweep_)) line("{}", text);
  }

  void write_side(std::string_view signature, std::string_view element, std::string_view name, const MapForm& form,
                  const MapArguments& arguments) {
    if (!arguments.is_held) return write_map(signature, name, form, arguments);
    if (shape_.kind != SweepKind::transform) return;
    line("static WEFFT_DEVICE {}(const Arguments&, const Point& p) {{", signature);
    line("  return held_element<{}, kContiguous ? 1 : kLines, Real>(p.held, p.at[kDim]);", element);
    line("}}");
  }

  void write_pieces(std::string_view element, std::string_view name, const MapForm& form,
                    const MapArguments& arguments) {
    if (arguments.is_held) return;
    for (int dim : form.listed_dims) line("  const int* {}_along_{};", name, dim);
    if (form.listed_dims.size() > 1) line("  const int* {}_cells;", name);
    std::string members = fmt::format("{}* origin;", element);
    for (int dim : arguments.stride_dims) members += fmt::format(" long long stride_{};", dim);
    line("  struct {{ {} }} {};", members,
         arguments.in_table ? fmt::format("const* {}", name) : fmt::format("{}[{}]", name, form.most_pieces()));
  }

  void write_contains() {
    std::vector<std::string> conditions;
    for (const Digit& digit : shape_.walk) {
      if (digit.step > 1) conditions.push_back(fmt::format("p.at[{}] < {}", digit.dim, extent(digit.dim)));
    }
    line("static WEFFT_DEVICE bool contains(const Arguments& a, const Point& p) {{");
    line("  return {};", fmt::join(conditions, " && "));
    line("}}");
  }

  void write_missing(std::string_view side, const Box& corner) {
    std::vector<std::string> conditions;
    for (int dim = 1; dim < count(corner.lower); ++dim) {
      conditions.push_back(fmt::format("p.at[{0}] >= Index({1} - a.lower_{0})", dim, corner.lower[dim]));
    }
    line("static WEFFT_DEVICE bool {}_lacks(const Arguments& a, const Point& p) {{", side);
    line("  return {};", fmt::join(conditions, " && "));
    line("}}");
  }

  void write_rows() {
    const int dim = shape_.walk.empty() ? 0 : shape_.walk.back().dim;
    line("static constexpr int kRowDim = {};", dim);
    line("static constexpr bool kHasRaggedGaps = {};", shape_.has_ragged_gaps);
    line("static WEFFT_DEVICE Index row_points(const Arguments& a) {{ return {}; }}", extent(dim));
  }

  void write_mirrored() {
    const std::vector<int>& dims = find_node<Symmetrize>(sweep_.body)->dims;
    line("static WEFFT_DEVICE Point mirrored(Point p) {{");
    for (int index = 0; index + 1 < count(dims); ++index) {
      line("  p.at[{0}] = ({1} - p.at[{0}]) % {1};", dims[index], extent(dims[index]));
    }
    line("  return p;");
    line("}}");
  }

  std::string block_along(const Cut& cut) const {
    const std::string block_of = fmt::format("block_of<Count, {}, {}>", cut.length, cut.parts);
    if (!cut.spans) return fmt::format("({0}(p.at[{1}] + a.lower_{1}) - {0}(a.lower_{1}))", block_of, cut.dim);
    const auto* transform = find_node<Transform>(sweep_.body);
    const bool along_lines = transform != nullptr && transform->dim == cut.dim;
    return fmt::format("{}(p.at[{}]{})", block_of, cut.dim, along_lines ? ", p.first, p.last" : "");
  }

  static std::string listed_along(std::string_view name, int dim) {
    return fmt::format("load_constant(a.{0}_along_{1} + p.at[{1}])", name, dim);
  }

  // The part of a piece's number that changes along a row.
  void write_slice(std::string_view function, std::string_view name, const MapForm& form) {
    const int dim = shape_.walk.back().dim;
    const auto cut = std::ranges::find(form.cuts, dim, &Cut::dim);
    const bool is_listed = std::ranges::count(form.listed_dims, dim) > 0;
    line("static WEFFT_DEVICE int {}_slice(const Arguments& a, const Point& p) {{ return {}; }}", function,
         is_listed                ? listed_along(name, dim)
         : cut != form.cuts.end() ? block_along(*cut)
                                  : "0");
  }

  // A piece's origin is where the corner of the kernel's box would be, if the piece reached that far.
  void write_map(std::string_view signature, std::string_view name, const MapForm& form,
                 const MapArguments& arguments) {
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
      const bool varies = std::count(arguments.stride_dims.begin(), arguments.stride_dims.end(), dim) > 0;
      offset_terms.push_back(fmt::format("p.at[{}]", dim) + (varies ? fmt::format(" * Index(piece.stride_{})", dim)
                                                             : stride.most == 1 ? ""
                                                                                : fmt::format(" * {}", stride.most)));
    }
    line("static WEFFT_DEVICE {}(const Arguments& a, const Point& p) {{", signature);
    line("  const auto& piece = a.{}[{}];", name, piece);
    line("  return piece.origin + ({});", joined(offset_terms, " + ", "0"));
    line("}}");
  }

  const Sweep& sweep_;
  const SweepShape& shape_;
  std::string& text_;
};

}  // namespace

std::string sweep_source(const Sweep& sweep, const SweepShape& shape, bool wide_indices, const SweepStruct& as) {
  std::string text;
  SweepWriter(sweep, shape, text).write(as, wide_indices);
  return text;
}

std::string locate_plane_source(const Sweep& sweep, const SweepShape& shape, const Walk& planes) {
  std::string text;
  SweepWriter(sweep, shape, text).write_locate(planes, "First::Arguments", "First::Point");
  return text;
}

}  // namespace wefft
