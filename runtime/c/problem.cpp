#include "planner/problem/problem_json.hpp"
#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"

using namespace wefft;
using namespace wefft::c;

namespace {

template <class Part>
Part& made(std::optional<Part>& part) {
  return part ? *part : part.emplace();
}

Operator& latest_operator(Problem& problem) {
  for (auto stage = problem.pipeline.rbegin(); stage != problem.pipeline.rend(); ++stage) {
    if (auto* user = std::get_if<Operator>(&*stage)) return *user;
  }
  fail<BadRequest>("the problem has no operator; call wefft_problem_add_operator first");
}

Port& latest_port(Problem& problem) {
  Operator& user = latest_operator(problem);
  if (user.ports.empty()) fail<BadRequest>("'{}' has no port; call wefft_problem_add_port first", user.name);
  return user.ports.back();
}

AxisOrder order_of(const Given& value) { return value.is_text() ? parse_order(value.text()) : value.integers<int>(); }

Decomposition decomposition_of(const Given& value) {
  return value.is_text() ? parse_decomposition(value.text()) : value.integers<int>();
}

std::array<double, 3> triple_of(const Given& value) {
  const std::vector<double> x = value.reals(3);
  return {x[0], x[1], x[2]};
}

std::array<std::array<double, 3>, 3> lattice_of(const Given& value) {
  const std::vector<double> x = value.reals(9);
  return {{{x[0], x[1], x[2]}, {x[3], x[4], x[5]}, {x[6], x[7], x[8]}}};
}

void set_halo(Problem& problem, const Given& value) {
  if (value.flag()) {
    made(problem.halo);
  } else {
    problem.halo.reset();
  }
}

using P = Problem&;
using V = const Given&;

struct ProblemKey {
  std::string_view name;
  void (*set)(Problem& problem, const Given& value);
};

// An assignment reads its value first, so one that is refused changes nothing.
constexpr ProblemKey kProblemKeys[] = {
    {"shape", [](P p, V v) { p.shape = v.integers(); }},
    {"kind", [](P p, V v) { p.kind = parse_kinds(v.text()); }},
    {"precision", [](P p, V v) { p.precision = v.word<Precision>(); }},
    {"batch", [](P p, V v) { p.batch = v.integer(); }},
    {"norm", [](P p, V v) { p.norm = v.word<Norm>(); }},
    {"decomposition", [](P p, V v) { p.decomposition = decomposition_of(v); }},
    {"output_distribution", [](P p, V v) { p.output_distribution = v.word<OutputDistribution>(); }},
    {"whole_axis", [](P p, V v) { p.whole_axis = v.integer<int>(); }},
    {"in_place", [](P p, V v) { p.in_place = v.flag(); }},
    {"overwrite_source", [](P p, V v) { p.overwrite_source = v.flag(); }},
    {"wire", [](P p, V v) { p.wire = v.word<Wire>(); }},
    {"input.order", [](P p, V v) { p.input.order = order_of(v); }},
    {"input.interleaved", [](P p, V v) { p.input.interleaved = v.flag(); }},
    {"input.ghosts", [](P p, V v) { p.input.ghosts = v.integers(); }},
    {"output.order", [](P p, V v) { p.output.order = order_of(v); }},
    {"output.interleaved", [](P p, V v) { p.output.interleaved = v.flag(); }},
    {"output.ghosts", [](P p, V v) { p.output.ghosts = v.integers(); }},
    {"numbers", [](P p, V v) { p.numbers = v.word<Numbers>(); }},
    {"element_bytes", [](P p, V v) { p.element_bytes = v.integer<int>(); }},
    {"pad", [](P p, V v) { p.pad = v.reals(); }},
    {"padded_shape", [](P p, V v) { p.padded_shape = v.integers(); }},
    {"pad_in", [](P p, V v) { p.pad_in = v.word<PadIn>(); }},
    {"nyquist", [](P p, V v) { p.nyquist = v.word<Nyquist>(); }},
    {"sphere.lattice", [](P p, V v) { made(p.sphere).lattice = lattice_of(v); }},
    {"sphere.cutoff", [](P p, V v) { made(p.sphere).cutoff = v.real(); }},
    {"sphere.k_point", [](P p, V v) { made(p.sphere).k_point = triple_of(v); }},
    {"halo", set_halo},
    {"halo.periodic", [](P p, V v) { made(p.halo).periodic = v.flags(); }},
    {"halo.corners", [](P p, V v) { made(p.halo).corners = v.flag(); }},
    {"halo.widths", [](P p, V v) { made(p.halo).widths = v.integers(); }},
    {"operator.declarations", [](P p, V v) { latest_operator(p).declarations = v.text(); }},
    {"operator.inputs", [](P p, V v) { latest_operator(p).inputs = v.integer<int>(); }},
    {"operator.outputs", [](P p, V v) { latest_operator(p).outputs = v.integer<int>(); }},
    {"operator.space", [](P p, V v) { latest_operator(p).space = v.word<Space>(); }},
    {"operator.line_axis", [](P p, V v) { latest_operator(p).line_axis = v.integer<int>(); }},
    {"port.type", [](P p, V v) { latest_port(p).type = v.word<PortType>(); }},
    {"port.count", [](P p, V v) { latest_port(p).count = v.integer<int>(); }},
    {"port.axis", [](P p, V v) { latest_port(p).axis = v.integer<int>(); }},
    {"port.value", [](P p, V v) { latest_port(p).value = v.real(); }},
    {"port.type_name", [](P p, V v) { latest_port(p).type_name = v.text(); }},
    {"port.bytes", [](P p, V v) { latest_port(p).bytes = v.integer<int>(); }},
};

constexpr Getter<wefft_problem> kProblemGetters[] = {
    {"axes", [](const wefft_problem& h) { return number(h.problem.shape.size()); }},
    {"json", [](const wefft_problem& h) { return Answer(to_json(h.problem)); }},
};

template <class Change>
wefft_status edit(const char* function, wefft_problem* problem, const Change& change) {
  return guarded(function, [&] { change(required(problem, "problem").problem); });
}

template <class... Value>
wefft_status set_member(const char* function, wefft_problem* problem, const char* key, Value... value) {
  return edit(function, problem, [&](P own) {
    const std::string_view name = text_of(key, "key");
    if (problem->has_derivatives && (name == "shape" || name == "kind" || name == "norm" || name == "pad_in"))
      fail<BadRequest>("the derivatives were made for the problem's {}; set it before adding them", name);
    set_key(kProblemKeys, own, key, Given(value...));
  });
}

}  // namespace

Problem wefft::c::problem_to_plan(const wefft_problem* problem) {
  Problem whole = required(problem, "problem").problem;
  // Fortran's problems start with that order on both sides, and a halo has only one side.
  if (whole.halo) whole.output.order.named = c_order;
  return whole;
}

wefft_status wefft_problem_create(int axes, const int64_t* shape, wefft_problem** problem) {
  return create(__func__, problem, [&] { return Problem{.shape = vector_of(axes, shape, "lengths")}; });
}

wefft_status wefft_problem_parse(const char* json, wefft_problem** problem) {
  return create(__func__, problem, [&] { return parse_problem(text_of(json, "text"), "the problem's text"); });
}

wefft_status wefft_problem_copy(const wefft_problem* original, wefft_problem** problem) {
  return create(__func__, problem, [&] { return required(original, "original"); });
}

void wefft_problem_destroy(wefft_problem* problem) { delete problem; }

wefft_status wefft_problem_set_text(wefft_problem* problem, const char* key, const char* value) {
  return set_member(__func__, problem, key, value);
}

wefft_status wefft_problem_set_integer(wefft_problem* problem, const char* key, int64_t value) {
  return set_member(__func__, problem, key, 1, &value);
}

wefft_status wefft_problem_set_integers(wefft_problem* problem, const char* key, int count, const int64_t* values) {
  return set_member(__func__, problem, key, count, values);
}

wefft_status wefft_problem_set_real(wefft_problem* problem, const char* key, double value) {
  return set_member(__func__, problem, key, 1, &value);
}

wefft_status wefft_problem_set_reals(wefft_problem* problem, const char* key, int count, const double* values) {
  return set_member(__func__, problem, key, count, values);
}

wefft_status wefft_problem_get_text(const wefft_problem* problem, const char* key, const char** value) {
  return get_key(__func__, kProblemGetters, problem, "problem", key, value);
}

wefft_status wefft_problem_get_integer(const wefft_problem* problem, const char* key, int64_t* value) {
  return get_key(__func__, kProblemGetters, problem, "problem", key, value);
}

wefft_status wefft_problem_add_block(wefft_problem* problem, const char* side, int axes, const int64_t* lower,
                                     const int64_t* extent, const int64_t* strides, int64_t batch_stride) {
  return edit(__func__, problem, [&](P own) {
    const std::string_view name = text_of(side, "side");
    if (name != "input" && name != "output") fail<BadRequest>("unknown side '{:.60}'; choose input or output", name);
    Block block{.batch_stride = batch_stride};
    if (lower != nullptr || extent != nullptr) {
      block.box = {vector_of(axes, lower, "lower bounds"), vector_of(axes, extent, "extents")};
    }
    if (strides != nullptr) block.strides = vector_of(axes, strides, "strides");
    (name == "input" ? own.input : own.output).blocks.push_back(std::move(block));
  });
}

wefft_status wefft_problem_add_wave_vectors(wefft_problem* problem, int64_t modes, const int* coordinates) {
  return edit(__func__, problem, [&](P own) {
    std::vector<WaveVector> list(list_of(modes, coordinates, "modes").size());
    for (std::size_t mode = 0; mode < list.size(); ++mode) std::copy_n(coordinates + 3 * mode, 3, list[mode].begin());
    made(own.sphere).wave_vectors.push_back(std::move(list));
  });
}

wefft_status wefft_problem_add_transform(wefft_problem* problem, wefft_direction direction) {
  return edit(__func__, problem, [&](P own) { own.pipeline.emplace_back(direction_of(direction)); });
}

wefft_status wefft_problem_add_operator(wefft_problem* problem, const char* name, const char* body) {
  return edit(__func__, problem, [&](P own) {
    Operator user;
    user.name = text_of(name, "name");
    user.body = text_of(body, "body");
    own.pipeline.emplace_back(std::move(user));
  });
}

wefft_status wefft_problem_add_port(wefft_problem* problem, const char* name, const char* role) {
  return edit(__func__, problem, [&](P own) {
    const Role parsed = parse_name<Role>(text_of(role, "role"));
    latest_operator(own).ports.push_back({std::string(text_of(name, "name")), parsed});
  });
}

wefft_status wefft_problem_add_convolution(wefft_problem* problem, const char* type) {
  return edit(__func__, problem, [&](P own) {
    const auto numbers = parse_name<Numbers>(text_of(type, "type"));
    std::optional<PortType> kernel;
    if (numbers != Numbers::automatic) kernel = numbers == Numbers::real ? PortType::real : PortType::complex;
    own = convolution(own, kernel);
  });
}

wefft_status wefft_problem_add_derivatives(wefft_problem* problem, int axes, const double* lengths, int fields,
                                           const int* orders) {
  return edit(__func__, problem, [&](P own) {
    if (axes != std::ssize(own.shape)) {
      fail<BadRequest>("the derivatives have {} axes, and the problem {}", axes, own.shape.size());
    }
    std::vector<std::vector<int>> lists(list_of(fields, orders, "orders").size());
    for (int field = 0; field < fields; ++field) lists[field] = vector_of(axes, orders + field * axes, "orders");
    own = derivatives(own, vector_of(axes, lengths, "lengths"), lists);
    problem->has_derivatives = true;
  });
}
