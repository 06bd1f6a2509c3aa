// Making and editing problems.
#include <functional>

#include "planner/problem/halo_problem.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/problem/problem_keys.hpp"
#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"

using namespace wefft;
using namespace wefft::c;

namespace {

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

using P = Problem&;

struct Setter {
  std::string name;
  std::function<void(Problem&, const Given&)> set;
};

// `find` gives the object in the problem that has these keys.
template <class Object, class Find>
void add_setters(std::vector<Setter>& setters, const std::string& prefix, Keys<Object> keys, const Find& find) {
  for (const Key<Object>& key : keys) {
    // These three are arguments of the functions that add an operator or a port.
    if (key.set == nullptr || key.name == "name" || key.name == "body" || key.name == "role") continue;
    setters.push_back(
        {prefix + std::string(key.name), [&key, find](P own, const Given& value) { key.set(value, find(own)); }});
  }
}

std::vector<Setter> problem_setters() {
  std::vector<Setter> setters;
  add_setters(setters, "", problem_keys(), std::identity());
  add_setters(setters, "operator.", operator_keys(), &latest_operator);
  add_setters(setters, "port.", port_keys(), &latest_port);
  return setters;
}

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
    set_key(problem_setters(), own, key, given_of(value...));
  });
}

}  // namespace

Problem wefft::c::problem_to_plan(const wefft_problem* problem) {
  Problem whole = required(problem, "problem").problem;
  // Fortran's problems start with Fortran order on both sides, but a halo takes no storage for its output.
  if (is_halo(whole)) whole.output.order.named = c_order;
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
    (own.sphere ? *own.sphere : own.sphere.emplace()).wave_vectors.push_back(std::move(list));
  });
}

wefft_status wefft_problem_add_transform(wefft_problem* problem, wefft_direction direction) {
  return edit(__func__, problem, [&](P own) { own.pipeline.emplace_back(direction_of(direction)); });
}

wefft_status wefft_problem_add_halo(wefft_problem* problem, wefft_direction direction) {
  return edit(__func__, problem, [&](P own) {
    own.pipeline.emplace_back(direction_of(direction) == Direction::forward ? Ghosts::fill : Ghosts::add);
  });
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
