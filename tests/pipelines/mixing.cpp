#include "tests/pipelines/mixing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/base/geometry.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

std::string value_in_source(const Operator& user, const Port& port, int index) {
  const bool is_line = user.line_axis && (port.role == Role::table ? port.axis == user.line_axis : is_field(port.role));
  return port.name + (port.count > 1 ? fmt::format("[{}]", index) : "") + (is_line ? "[j]" : "");
}

// The source computes `y` from `x`, the point's inputs.
std::string point_source(const Operator& user, Space space) {
  std::string text =
      "double w = 1 + 0.25 * at.member, offset = 0.125;\n"
      "for (unsigned a = 0; a < at.index.size(); ++a) w += 0.125 * (a + 1) * at.index[a] / at.shape[a];\n";
  if (space == Space::spectral) {
    text += "for (unsigned a = 0; a < at.k.size(); ++a) w += at.k[a] / at.shape[a] / (a + 8);\nw *= at.weight;\n";
  }
  for (const Port& port : user.ports) {
    for (int index = 0; index < port.count; ++index) {
      const std::string value = value_in_source(user, port, index);
      if (!is_written(port.role)) {
        text += fmt::format("offset += {} * folded({});\n", index + 1, value);
        continue;
      }
      const bool is_complex = port.type == PortType::complex;
      const std::string share = fmt::format("{}({} * w * std::norm(x[{}]) + 1)",
                                            port.role == Role::batch_sum ? "Real" : "", index + 1, index % user.inputs);
      text += is_complex ? fmt::format("{0} += std::complex({1}, 2 * {1});\n", value, share)
                         : fmt::format("{} += {};\n", value, share);
    }
  }
  for (int field = 0; field < user.outputs; ++field) {
    text += fmt::format("y[{}] = x[{}] * Real(w) + x[{}] * Real(0.25) + Real({} * offset);\n", field,
                        field % user.inputs, (field + 1) % user.inputs, field + 1);
  }
  return text;
}

struct Site {
  Extents index;
  long double factor = 1;
};

long double mode_number(Kind kind, Index index, Index length) {
  if (kind == Kind::none) return 0;
  if (kind == c2c && 2 * index >= length) return index - length;
  return kind == Kind::halfcomplex && 2 * index > length ? length - index : index;
}

// All that the operators' `w` depends on but the member and the weight.
std::vector<std::pair<Site, int>> sites_of(const Problem& problem, Space space) {
  const std::vector<Kind> kinds = kinds_of(problem);
  const bool is_list = space == Space::spectral && problem.sphere;
  const Extents shape = is_list ? problem.shape : source_shape(problem, reader_of(space));
  const Extents lengths = problem.pad_in == PadIn::spectrum ? problem.shape : transform_lengths(problem);
  std::vector<WaveVector> modes;
  for (int rank = 0; is_list && rank < count(problem.sphere->wave_vectors); ++rank) {
    std::ranges::copy(problem.sphere->wave_vectors[rank], std::back_inserter(modes));
  }
  std::vector<std::pair<Site, int>> sites;
  for (Index point = 0; point < (is_list ? count(modes) : product(shape)); ++point) {
    Site site{Extents(shape.size())};
    int weight = is_list && std::ranges::count(kinds, r2c) > 0 && modes[point] != WaveVector{} ? 2 : 1;
    Index rest = point;
    for (int axis = count(shape) - 1; axis >= 0; rest /= shape[axis--]) {
      const Index index = site.index[axis] = (is_list ? modes[point][axis] + 8 * shape[axis] : rest) % shape[axis];
      site.factor += 0.125L * (axis + 1) * index / shape[axis];
      if (space == Space::real) continue;
      site.factor +=
          (is_list ? modes[point][axis] : mode_number(kinds[axis], index, shape[axis])) / shape[axis] / (axis + 8);
      const bool is_half = kinds[axis] == r2c || kinds[axis] == Kind::halfcomplex;
      if (!is_list && is_half && 2 * index % lengths[axis] != 0) weight *= 2;
    }
    sites.emplace_back(site, weight);
  }
  return sites;
}

long double offset_at(const Operator& user, const PortFields& ports, const Site& site, Index member, Index point) {
  long double offset = 0.125;
  for (const Port& port : user.ports) {
    if (is_written(port.role) || port.role == Role::scratch) continue;
    const Field& field = ports.at(port.name);
    const Index place = port.role == Role::table ? site.index[port.axis] : is_field(port.role) ? point : 0;
    for (int index = 0; index < port.count; ++index) {
      const Index row = (port.role == Role::batch_field ? member * port.count : 0) + index;
      const Exact value = field.values[row * field.points_per_member() + place];
      offset += (index + 1) * (value.real() + value.imag() / 2);
    }
  }
  return offset;
}

Field reference_operator(const Problem& problem, const Operator& user, Space space, const Field& in,
                         PortFields& ports) {
  const Index points = in.points_per_member();
  Field out(problem.batch * user.outputs, in.shape);
  std::vector<Port> sums = user.ports;
  std::erase_if(sums, [](const Port& port) { return !is_written(port.role); });
  for (const Port& port : sums) {
    ports.insert_or_assign(port.name, Field(port.count * (reduces_points(port.role) ? problem.batch : 1), in.shape));
  }
  const auto sites = sites_of(problem, space);
  for (Index item = 0; item < problem.batch * points; ++item) {
    const Index member = item / points;
    const Index point = item % points;
    const auto& [site, weight] = sites[point];
    Index from = point;
    if (const std::optional<int> axis = user.line_axis) {
      from += (in.shape[*axis] - 1 - 2 * site.index[*axis]) * product({in.shape.begin() + *axis + 1, in.shape.end()});
    }
    const auto x = [&](int field) { return in.values[(member * user.inputs + field % user.inputs) * points + from]; };
    const long double w = (site.factor + 0.25L * member) * weight;
    const long double offset = offset_at(user, ports, site, member, point);
    for (int field = 0; field < user.outputs; ++field) {
      out.values[(member * user.outputs + field) * points + point] =
          x(field) * w + x(field + 1) * 0.25L + (field + 1) * offset;
    }
    for (const Port& port : sums) {
      for (int index = 0; index < port.count; ++index) {
        const Index row = (reduces_points(port.role) ? member * port.count : 0) + index;
        ports.at(port.name).values[row * points + point] +=
            ((index + 1) * w * std::norm(x(index)) + 1) * Exact(1, port.type == PortType::complex ? 2 : 0);
      }
    }
  }
  return out;
}

std::vector<Port> random_ports(Random& random, const Problem& problem, int stage, bool takes_lines) {
  std::vector<Port> ports;
  const auto add = [&](Role role) {
    ports.push_back(
        {.name = fmt::format("port{}_{}", stage, ports.size()),
         .role = role,
         .type = random.pick({PortType::real, PortType::complex}),
         .count = role == Role::parameter || (is_field(role) && has_own_strides(problem)) ? 1 : random.pick({1, 1, 2}),
         .axis = role == Role::table ? random.between(0, count(problem.shape) - 1) : 0});
  };
  for (Role role : {Role::parameter, Role::table, Role::sum}) {
    if (random.one_in(3)) add(role);
  }
  // These need the caller's layout, which may split the lines.
  for (Role role : {Role::field, Role::batch_field, Role::batch_sum, Role::rank_sum}) {
    if (takes_lines || !random.one_in(5)) continue;
    // The trial learns a rank's points from a field's layout.
    if (role == Role::rank_sum) add(Role::field);
    add(role);
  }
  return ports;
}

}  // namespace

Operator mixing(Operator outline, const Problem& problem, Space space) {
  outline.declarations =
      "template <class T> double folded(T value) { return std::real(value) + 0.5 * std::imag(value); }";
  const std::string point = point_source(outline, space);
  if (!outline.line_axis) {
    outline.body = "const auto& x = in;\nauto& y = out;\n" + point;
    return outline;
  }
  const bool is_real = has_real_source(problem, reader_of(space));
  outline.ports.push_back({"spare", Role::scratch, is_real ? PortType::real : PortType::complex, outline.inputs + 1});
  outline.body = fmt::format(
      "const auto n = lines[0].size();\n"
      "for (int f = 0; f < {0}; ++f) for (int j = 0; j < n; ++j) spare[f + 1][j] = lines[f][n - 1 - j];\n"
      "const auto start = at;\n"
      "for (int j = 0; j < n; ++j) {{\n"
      "auto at = start;\nat.index[{2}] += j;\n{3} x[{0}], y[{1} + 1];\n"
      "for (int f = 0; f < {0}; ++f) x[f] = spare[f + 1][j];\n{4}"
      "for (int f = 0; f < {1}; ++f) lines[f][j] = y[f];\n}}",
      outline.inputs, outline.outputs, *outline.line_axis, is_real ? "Real" : "Complex", point);
  return outline;
}

bool has_own_strides(const Problem& problem) {
  const auto is_strided = [](const Block& block) { return !block.strides.empty() || block.batch_stride > 0; };
  return std::ranges::any_of(problem.input.blocks, is_strided) ||
         std::ranges::any_of(problem.output.blocks, is_strided);
}

Problem with_random_pipeline(Random& random, Problem problem) {
  int most_fields = random.pick({1, 1, 2, 3, 4});
  if (has_own_strides(problem)) {
    most_fields = static_cast<int>(std::exchange(problem.batch, 1));
  }
  std::vector<int> skipped_axes;
  for (int axis = 0; axis < count(problem.shape); ++axis) {
    if (kinds_of(problem)[axis] == Kind::none) skipped_axes.push_back(axis);
  }
  Space space = random.pick({Space::real, Space::spectral});
  int fields = random.between(1, most_fields);
  // O is an operator and T a transform.
  const std::string_view form = random.pick<std::string_view>(
      {"TOT", "TOT", "TOT", "TOT", "OT", "TO", "OTO", "O", "TT", "TOOT", "OTOTO", "TOTOT"});
  for (int stage = 0; stage < count(form); ++stage) {
    if (form[stage] == 'T') {
      problem.pipeline.emplace_back(reader_of(space));
      space = space == Space::real ? Space::spectral : Space::real;
      continue;
    }
    Operator user{.name = fmt::format("mix{}", stage), .inputs = fields, .space = space};
    if (!skipped_axes.empty() && random.one_in(2))
      user.line_axis = skipped_axes[random.between(0, count(skipped_axes) - 1)];
    user.outputs = fields = random.between(1, most_fields);
    user.ports = random_ports(random, problem, stage, user.line_axis.has_value());
    const bool has_sums = std::ranges::any_of(user.ports, is_written, &Port::role);
    if (has_sums && stage + 1 == count(form) && !problem.in_place && random.one_in(2)) user.outputs = 0;
    problem.pipeline.emplace_back(mixing(user, problem, space));
  }
  return problem;
}

Field reference_pipeline(const Problem& problem, Field fields, PortFields& ports) {
  const std::vector<Space> spaces = outline_of(problem).spaces;
  for (int stage = 0; stage < count(problem.pipeline); ++stage) {
    if (const auto* user = std::get_if<Operator>(&problem.pipeline[stage])) {
      fields = reference_operator(problem, *user, spaces[stage], fields, ports);
    } else {
      Problem plain = problem;
      plain.batch = fields.batch;
      fields = reference_dft(plain, std::get<Direction>(problem.pipeline[stage]), std::move(fields));
    }
  }
  return fields;
}

}  // namespace wefft::test
