#include "codegen/kernel_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "codegen/body_source.hpp"
#include "codegen/move_kernel.hpp"
#include "codegen/sweep_shape.hpp"
#include "codegen/twiddles.hpp"

namespace wefft {
namespace {

struct Template {
  const char* header;
  const char* name;
};

// By SweepKind.
constexpr std::array<Template, 7> kTemplates{{{"copy", "CopyRows"},
                                              {"copy_segments", "CopySegments"},
                                              {"copy", "CopyTransposed"},
                                              {"symmetrize", "Symmetrize"},
                                              {"transform", "TransformLines"},
                                              {"lone_ends", "FeedLines"},
                                              {"lone_ends", "DrainLines"}}};

bool has_narrow_side(const Sweep& sweep) {
  return sweep.load_form.element.wire != Wire::full || sweep.store_form.element.wire != Wire::full;
}

std::string joined(const std::vector<std::string>& terms, std::string_view separator, std::string_view if_none) {
  return terms.empty() ? std::string(if_none) : fmt::format("{}", fmt::join(terms, separator));
}

// Writes the struct that describes one sweep to the templates.
class SweepWriter {
 public:
  SweepWriter(const Sweep& sweep, const SweepShape& shape, std::string& text)
      : sweep_(sweep), shape_(shape), text_(text) {}

  void write(std::string_view name, bool wide_indices, std::string_view load_reuse, std::string_view store_reuse) {
    text_ += fmt::format("struct {} {{\n", name);
    line("using Real = {};", sweep_.load_form.element.precision == f32 ? "float" : "double");
    line("using Source = {};", type_of(sweep_.load_form.element));
    line("using Loaded = {};", type_of(sweep_.load_form.element.widened()));
    line("using Target = {};", type_of(sweep_.store_form.element));
    line("using Index = {};", wide_indices ? "long long" : "int");
    line("using Count = unsigned {};", wide_indices ? "long long" : "int");
    line("using Point = PointOf<Index, {}>;\n", sweep_.extents.size());
    const auto* scale = find_node<Scale>(sweep_.body);
    line("static constexpr Real kScale = Real({});", scale != nullptr ? scale->factor : 1);
    line("static constexpr int kThreads = {}, kWidth = {};", shape_.threads, shape_.vector_width);
    line("static constexpr Reuse kLoadReuse = Reuse::{}, kStoreReuse = Reuse::{};", load_reuse, store_reuse);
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
    write_map("const Source* source", "load", sweep_.load_form, shape_.load);
    write_map("Target* target", "store", sweep_.store_form, shape_.store);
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
    for (const auto& [end, is_feed] : ends_of(sweep_.body)) {
      if (has_roots(*end, is_feed)) line("  const Complex<Real>* {}_roots;", is_feed ? "in" : "out");
    }
    if (const Selection* selection = selection_of(sweep_.body)) {
      line("  const Run* runs;");
      if (selection->has_entries) line("  const int* entries;");
    }
    write_pieces("const Source", "load", sweep_.load_form, shape_.load);
    write_pieces("Target", "store", sweep_.store_form, shape_.store);
    line("}};");
  }

  void write_pieces(std::string_view element, std::string_view name, const MapForm& form,
                    const MapArguments& arguments) {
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

std::string write_plane_kernel(const KernelStep& kernel, const KernelShape& shape, std::string& text) {
  SweepWriter first(kernel.sweeps[0], shape.sweeps[0], text);
  first.write("First", shape.wide_indices, "none", "through");
  SweepWriter(kernel.sweeps[1], shape.sweeps[1], text).write("Second", shape.wide_indices, "through", "none");
  text += fmt::format(
      "struct Planes {{\n  using Index = First::Index;\n  using Count = First::Count;\n"
      "  static constexpr unsigned kFirstTiles = {}, kSecondTiles = {}, kLead = {};\n",
      blocks_for(shape.sweeps[0], most_extents(kernel.sweeps[0])),
      blocks_for(shape.sweeps[1], most_extents(kernel.sweeps[1])), kernel.lead_planes);
  const Sweep& second = kernel.sweeps[1];
  const int row_dim = second.load_form.order.back();
  text += fmt::format("  static constexpr bool kDiscards = {};\n", second.discards_source);
  text += fmt::format("  static constexpr int kRowDim = {}, kRowPoints = {}, kLoadedPoints = {};\n", row_dim,
                      second.extents[row_dim].most, second.extents[find_node<Transform>(second.body)->dim].most);
  first.write_locate(shape.planes, "First::Arguments", "First::Point");
  text += "};\n\n";
  return "TransformPlanes<Planes, First, Second>";
}

}  // namespace

std::string type_of(Element element) {
  if (element.is_short) return "unsigned short";
  const auto made_of = [&](const char* part) { return element.is_complex ? fmt::format("Complex<{}>", part) : part; };
  if (element.wire == Wire::full) return made_of("Real");
  const std::string bits =
      element.wire == Wire::scaled16 ? "ScaledPair" : made_of(element.wire == Wire::f32 ? "float" : "Bf16");
  return fmt::format("Narrow<{}, {}>", made_of("Real"), bits);
}

KernelSource generate_kernel(const Step& step) {
  const auto& kernel = std::get<KernelStep>(step.work);
  if (kernel.list) return generate_move_kernel(step.label, kernel.list->form);
  const KernelShape shape = shape_of(kernel);
  const bool by_planes = kernel.sweeps.size() > 1;
  const Template& chosen = kTemplates[static_cast<int>(shape.sweeps[0].kind)];

  KernelSource source{"wefft_" + step.label, {}, shape.sweeps[0].threads};
  std::replace(source.name.begin(), source.name.end(), ' ', '_');
  for (const SweepShape& sweep : shape.sweeps) source.shared_bytes = std::max(source.shared_bytes, sweep.shared_bytes);

  std::string& text = source.text;
  text = fmt::format("// Generated by wefft: {}. Launch with {} threads and {} bytes of shared memory.\n", step.label,
                     source.threads, source.shared_bytes);
  text += fmt::format("#include \"templates/{}.cuh\"\n", by_planes ? "planes" : chosen.header);
  if (std::any_of(kernel.sweeps.begin(), kernel.sweeps.end(), has_narrow_side))
    text += "#include \"templates/wire.cuh\"\n";
  text += "\nusing namespace wefft::device;\n\n";
  std::string instance = fmt::format("{}<Sweep>", chosen.name);
  if (by_planes) {
    instance = write_plane_kernel(kernel, shape, text);
  } else {
    SweepWriter(kernel.sweeps[0], shape.sweeps[0], text).write("Sweep", shape.wide_indices, "unknown", "unknown");
  }
  int resident_blocks = shape.sweeps[0].resident_blocks;
  for (const SweepShape& sweep : shape.sweeps) resident_blocks = std::min(resident_blocks, sweep.resident_blocks);
  text += fmt::format("using Kernel = {};\nWEFFT_KERNEL({}, Kernel, {}, {})\n", instance, source.name, source.threads,
                      resident_blocks);
  return source;
}

std::vector<KernelSource> generate_kernels(const Blueprint& blueprint, std::vector<KernelSource> sources) {
  for (Direction direction : {Direction::forward, Direction::backward}) {
    for (const Step& step : make_program(blueprint, direction, 0).steps) {
      if (step.chunk > 0 || !std::holds_alternative<KernelStep>(step.work)) continue;
      KernelSource source = generate_kernel(step);
      const auto is_same = [&](const KernelSource& other) { return other.text == source.text; };
      if (std::none_of(sources.begin(), sources.end(), is_same)) sources.push_back(std::move(source));
    }
  }
  return sources;
}

}  // namespace wefft
