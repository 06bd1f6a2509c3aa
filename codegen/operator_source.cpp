#include "codegen/operator_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/kernel_launch.hpp"
#include "codegen/kernel_source.hpp"
#include "codegen/operator_scan.hpp"
#include "planner/line_layout.hpp"
#include "planner/pipeline/operator_sweeps.hpp"
#include "planner/pipeline/outline.hpp"

namespace wefft {
namespace {

// Types are spelled out, since the user's declarations may have their own `Real`.
std::string users_type(Precision precision, bool is_complex) {
  const char* real = precision == f32 ? "float" : "double";
  return is_complex ? fmt::format("::std::complex<{}>", real) : real;
}

std::string number_type(const Apply& apply, const Port& port) {
  const bool is_double = port.role == Role::parameter || sums_points(port.role);
  return users_type(is_double ? f64 : apply.element.precision, port.type == PortType::complex);
}

std::string point_type(const Apply& apply) {
  return fmt::format("::wefft::op::{}<{}>", apply.space == Space::real ? "Point" : "Mode", apply.shape.size() - 1);
}

bool is_line(const Operator& user, const Port& port) {
  return user.line_axis &&
         (port.role == Role::table ? port.axis == user.line_axis : is_field(port.role) || port.role == Role::scratch);
}

std::string argument_type(const Apply& apply, const Operator& user, const Port& port) {
  if (port.type == PortType::structure) return fmt::format("const wefft_type_of_{}&", port.name);
  if (port.type == PortType::integer) return "::std::int64_t";
  std::string type = number_type(apply, port);
  if (is_line(user, port)) {
    type =
        fmt::format("::wefft::op::Line<{}{}, {}>", port.role == Role::scratch ? "" : "const ", type, *user.line_axis);
  }
  if (port.count > 1) type = fmt::format("::std::array<{}, {}>", type, port.count);
  return is_written(port.role) ? type + "&" : port.role == Role::parameter ? type : "const " + type + "&";
}

// A namespace cannot be opened in a function or a class, so an unclosed one is an error there, and not further on.
// The plain `abs` of C would drop fractions.
constexpr const char* kOperatorSource = R"source(namespace wefft_operator_{index} {{
using Real = {real};
using Complex = std::complex<Real>;
using std::abs;
namespace user {{
#line 1 "{name} (declarations)"
{declarations}
#line 1 "{name} (a brace or a semicolon is missing in the declarations)"
namespace wefft_end {{}}
#line 1 "{name} (ports)"
{checks}WEFFT_DEVICE void wefft_body({arguments}) {{
#line 1 "{name}"
{body}
}}
{undefined}#line 1 "{name} (its braces do not match)"
namespace wefft_end {{}}
}}
}}
)source";

std::string namespace_of(const Apply& apply, int index) {
  const Operator& user = *apply.operators[index];
  check_text(user, count(apply.shape) - 1);
  const std::string element = users_type(apply.element.precision, apply.element.is_complex);
  std::vector<std::string> arguments{fmt::format("const {}& at", point_type(apply))};
  if (user.line_axis) {
    arguments.push_back(fmt::format("const ::std::array<::wefft::op::Line<{}, {}>, {}>& lines", element,
                                    *user.line_axis, std::max(user.inputs, user.outputs)));
  } else {
    arguments.push_back(fmt::format("const ::std::array<{0}, {1}>& in, ::std::array<{0}, {2}>& out", element,
                                    user.inputs, user.outputs));
  }
  std::string checks;
  for (const Port& port : user.ports) {
    arguments.push_back(fmt::format("{} {}", argument_type(apply, user, port), port.name));
    if (port.type != PortType::structure) continue;
    checks += fmt::format(
        "using wefft_type_of_{0} = {1};\n"
        "static_assert(sizeof(wefft_type_of_{0}) == {2} && alignof(wefft_type_of_{0}) <= 8,\n"
        "              \"the parameter {0} must have the {2} bytes that its port says, and an alignment of at most "
        "8\");\n",
        port.name, port.type_name, port.bytes);
  }
  std::string undefined;
  for (const std::string& macro : macros_of(user)) undefined += fmt::format("#undef {}\n", macro);
  return fmt::format(kOperatorSource, fmt::arg("index", index), fmt::arg("name", user.name),
                     fmt::arg("real", users_type(apply.element.precision, false)),
                     fmt::arg("declarations", user.declarations), fmt::arg("checks", checks),
                     fmt::arg("arguments", fmt::join(arguments, ", ")), fmt::arg("body", user.body),
                     fmt::arg("undefined", undefined));
}

class CallWriter {
 public:
  explicit CallWriter(const Sweep& sweep) : sweep_(sweep), apply_(*find_node<Apply>(sweep.body)) {}

  std::vector<std::string> lines() && {
    write_point();
    line("template <class Fields>");
    line(
        "static WEFFT_DEVICE auto apply(const Arguments& a, const Point& p, const Fields& fields_0, double* sums{}) {{",
        apply_.takes_lines() ? ", Thread thread" : "");
    line("  const auto at = place_of(a, p);");
    for (int index = 0; index < count(apply_.operators); ++index) write_call(index);
    if (!apply_.takes_lines()) line("  return fields_{};", apply_.operators.size());
    line("}}");
    if (sums_of(apply_) > 0) write_store_sum();
    return std::move(lines_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  const PortMap& map_of(const Port& port) const {
    return *std::ranges::find(sweep_.ports, port.name, [](const PortMap& one) { return one.port.name; });
  }

  // Among the kernel's sums.
  int first_sum_of(const PortMap& port) const {
    int first = 0;
    for (const PortMap* earlier = sweep_.ports.data(); earlier != &port; ++earlier) {
      first += sums_points(earlier->port.role) ? parts_of(earlier->port) : 0;
    }
    return first;
  }

  void write_point() {
    const int dims = count(apply_.shape);
    line("static WEFFT_DEVICE auto place_of(const Arguments& a, const Point& p) {{");
    line("  {} at{{}};", point_type(apply_));
    line("  at.member = Index(a.lower_0) + p.at[0];");
    line("  at.shape = {{{}}};", fmt::join(apply_.shape.begin() + 1, apply_.shape.end(), ", "));
    if (apply_.space == Space::spectral) line("  at.weight = 1;");
    if (apply_.is_sphere) {
      line("  const WaveVector g = load_constant(a.wave_vectors + (p.at[1] + p.at[2] + p.at[3]));");
      if (apply_.real_length > 0) line("  if ((g.along[0] | g.along[1] | g.along[2]) != 0) at.weight = 2;");
    }
    for (int dim = 1; dim < dims; ++dim) {
      if (apply_.is_sphere) {
        line("  at.k[{0}] = g.along[{0}];", dim - 1);
        line("  at.index[{0}] = (g.along[{0}] % {1} + {1}) % {1};", dim - 1, apply_.shape[dim]);
        continue;
      }
      line("  const Index i{0} = {1}p.at[{0}];", dim,
           apply_.whole_dim() == dim ? "" : fmt::format("Index(a.lower_{}) + ", dim));
      line("  at.index[{}] = i{};", dim - 1, dim);
      const Kind kind = apply_.space == Space::spectral ? apply_.kinds[dim] : Kind::none;
      if (kind != Kind::none)
        line("  {}", mode_source(kind, dim - 1, kind == r2c ? apply_.real_length : apply_.shape[dim]));
    }
    line("  return at;");
    line("}}");
  }

  // Of value `i` of a port that has one at each point.
  static std::string address(const PortMap& map, std::string_view point) {
    const std::string member =
        map.port.role == Role::batch_field ? fmt::format("(Index(a.lower_0) + p.at[0]) * {} + ", map.port.count) : "";
    return fmt::format("{}(a, moved_to({}, 0, {}i))", member_name(map), point, member);
  }

  // Value `i` of the argument, before the call.
  std::string value_of(const Operator& user, const Port& port) const {
    if (is_written(port.role)) return number_type(apply_, port) + "{}";
    if (port.role == Role::scratch) {
      return fmt::format("shared_line<{}, Sweep>(thread, {}, i, int(thread.index()))", number_type(apply_, port),
                         whole_lines(apply_, sweep_.tile.lines).offsets[&port - user.ports.data()]);
    }
    const PortMap& map = map_of(port);
    if (port.role == Role::table) {
      const std::string row = fmt::format("a.{} + i * {}LL", member_name(map), apply_.shape[port.axis + 1]);
      return is_line(user, port) ? fmt::format("global_line<Sweep>({0}, {0} + 1)", row)
                                 : fmt::format("to_user(load_constant({} + at.index[{}]))", row, port.axis);
    }
    return is_line(user, port)
               ? fmt::format("global_line<Sweep>({}, {})", address(map, "p"), address(map, "moved_to(p, kDim, 1)"))
               : fmt::format("to_user(load_constant({}))", address(map, "p"));
  }

  void write_call(int index) {
    const Operator& user = *apply_.operators[index];
    const std::string scope = fmt::format("::wefft_operator_{}::user", index);
    std::vector<std::string> arguments{"at", fmt::format("fields_{}", index)};
    if (!user.line_axis) {
      line("  auto fields_{} = passed_on<{}>(fields_{});", index + 1, user.outputs, index);
      arguments.push_back(fmt::format("fields_{}", index + 1));
    }
    const auto variable = [&](const Port& port) {
      return fmt::format("value_{}_{}", index, &port - user.ports.data());
    };
    for (const Port& port : user.ports) {
      if (port.type == PortType::structure) {
        arguments.push_back(fmt::format("*reinterpret_cast<const {}::wefft_type_of_{}*>(a.{})", scope, port.name,
                                        member_name(map_of(port))));
      } else if (port.role == Role::parameter) {
        arguments.push_back("a." + member_name(map_of(port)));
      } else {
        line("  auto {} = array_of<{}>([&](int i) {{ return {}; }});", variable(port), port.count,
             value_of(user, port));
        arguments.push_back(fmt::format("unwrapped({})", variable(port)));
      }
    }
    line("  {}::wefft_body({});", scope, fmt::join(arguments, ", "));
    for (const Port& port : user.ports) {
      if (sums_points(port.role)) line("  add_parts(sums + {}, {});", first_sum_of(map_of(port)), variable(port));
      if (port.role != Role::batch_sum) continue;
      line("  for (int i = 0; i < {}; ++i) add_member({}, p.at[0] == 0, {}[i]);", port.count,
           address(map_of(port), "p"), variable(port));
    }
  }

  // A sum over ranks has a copy for each.
  void write_store_sum() {
    line("static WEFFT_DEVICE void store_sum(const Arguments& a, long long member, int k, double total) {{");
    for (const PortMap& map : sweep_.ports) {
      if (!sums_points(map.port.role)) continue;
      const int first = first_sum_of(map);
      const int parts = parts_of(map.port);
      line("  for (long long copy = 0; copy < {} && k >= {} && k < {}; ++copy) {{", map.form.most_extents[1], first,
           first + parts);
      line("    a.{}[(copy * members(a) + member) * {} + k - {}] = total;", member_name(map), parts, first);
      line("  }}");
    }
    line("}}");
  }

  const Sweep& sweep_;
  const Apply& apply_;
  std::vector<std::string> lines_;
};

bool runs_along(const MapForm& form, int dim) {
  Order order = form.order;
  std::erase(order, 0);
  return order.empty() || order.back() == dim;
}

}  // namespace

std::string users_code(const Apply& apply) {
  std::string text;
  for (int index = 0; index < count(apply.operators); ++index) text += namespace_of(apply, index);
  return text + "#line 1 \"generated by wefft\"\n";
}

std::vector<std::string> operator_constants(const Sweep& sweep, const SweepShape& shape) {
  const Apply& apply = *find_node<Apply>(sweep.body);
  std::vector<std::string> lines{
      fmt::format("using Element = {};", type_of(apply.element)),
      fmt::format("static constexpr int kInputs = {}, kOutputs = {}, kSums = {}, kRounds = {};", apply.inputs(),
                  apply.outputs(), sums_of(apply), shape.rounds),
      fmt::format("static constexpr double kInputScale = {}, kOutputScale = {};", apply.input_scale,
                  apply.output_scale),
      fmt::format("static constexpr bool kSumsBatch = {}, kUsesSharedMemory = {};", shape.sums_batch,
                  shape.shared_bytes > 0)};
  const std::optional<int> dim = apply.whole_dim();
  if (!dim) return lines;
  lines.push_back(fmt::format("static constexpr int kDim = {}, kPoints = {}, kLines = {}, kFields = {};", *dim,
                              apply.shape[*dim], sweep.tile.lines, sweep.tile.fields));
  lines.push_back(fmt::format("static constexpr bool kLoadsAlongLines = {}, kStoresAlongLines = {};",
                              runs_along(sweep.load_form, *dim), runs_along(sweep.store_form, *dim)));
  if (apply.takes_lines()) {
    lines.push_back(fmt::format("static constexpr int kPitch = {};", whole_lines(apply, sweep.tile.lines).pitch));
    return lines;
  }
  const Lines held = lines_of(sweep);
  const SharedLayout shared = shared_layout(held, sweep.tile);
  lines.push_back(fmt::format("static constexpr int kLinePoints = {}, kSlabs = {};", shared.line_points, shared.slabs));
  lines.push_back(fmt::format("static constexpr bool kContiguous = {}, kHasSpare = {}, kInRegisters = {};",
                              held.contiguous, held.held->has_spare, held.held->in_registers));
  return lines;
}

std::vector<std::string> operator_functions(const Sweep& sweep) { return CallWriter(sweep).lines(); }

std::string member_name(const PortMap& port) { return fmt::format("port_{}", port.number); }

std::string plain_member(const PortMap& map) {
  const Port& port = map.port;
  const std::string name = member_name(map);
  if (port.type == PortType::structure) return fmt::format("long long {}[{}];", name, ceil_div(port.bytes, kWordBytes));
  if (port.type == PortType::integer) return fmt::format("long long {};", name);
  if (port.role == Role::parameter) return fmt::format("{} {};", users_type(f64, port.type == PortType::complex), name);
  return sums_points(port.role) ? fmt::format("double* {};", name)
                                : fmt::format("const {}* {};", type_of(map.form.element), name);
}

}  // namespace wefft
