#include "planner/problem/pipeline_outline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "planner/base/fail.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

constexpr std::size_t kLongestName = 64;

// Names go into source and file names.
void require_identifier(const std::string& name, std::string_view what) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  if (name.empty() || name.size() > kLongestName || name.find_first_not_of(kLetters) != std::string::npos ||
      (name.front() >= '0' && name.front() <= '9')) {
    fail<BadRequest>("{} is named '{:.64}'; a name is a C++ identifier of at most {} letters, digits and underscores",
                     what, name, kLongestName);
  }
}

void validate_parameter(const Port& port) {
  if (port.count != 1) fail<BadRequest>("has the count {}; a parameter is one value, so make a structure", port.count);
  if (port.type == PortType::structure) {
    if (port.type_name.empty() || port.bytes < 1 || port.bytes > kMostParameterBytes || port.value) {
      fail<BadRequest>("is a structure, which needs a type name, from 1 to {} bytes, and no value",
                       kMostParameterBytes);
    }
  } else if (port.type == PortType::integer && port.value &&
             !(*port.value == std::trunc(*port.value) && std::abs(*port.value) < 0x1p53)) {
    fail<BadRequest>("is an integer, and has the value {}; give a whole number under 2^53, or bind it", *port.value);
  } else if (port.value && !std::isfinite(*port.value)) {
    fail<BadRequest>("has the value {}; it must be finite", *port.value);
  }
}

bool is_keyword(const std::string& name) {
  constexpr std::string_view kKeywords =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
      " compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype"
      " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline"
      " int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
      " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template"
      " this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t"
      " while xor xor_eq ";
  return kKeywords.find(' ' + name + ' ') != std::string_view::npos;
}

void validate_port(const Problem& problem, const Operator& user, const Port& port) {
  constexpr std::array kTaken{"at", "in", "out", "lines", "Real", "Complex"};
  if (contains(kTaken, port.name) || port.name.starts_with("wefft_") || port.name.starts_with("WEFFT_")) {
    fail<BadRequest>("has a name that the body needs for something else; choose another");
  }
  if (is_keyword(port.name)) fail<BadRequest>("has a keyword of C++ as its name; choose another");
  name_of(port.role);
  name_of(port.type);
  if (port.role == Role::parameter) return validate_parameter(port);
  if (port.type != PortType::real && port.type != PortType::complex) {
    fail<BadRequest>("is a {} of the type {}; it must be real or complex", name_of(port.role), name_of(port.type));
  }
  if (port.value) fail<BadRequest>("is a {}, and has a value; only a parameter does", name_of(port.role));
  if (port.count < 1 || port.count > kMostFields) {
    fail<BadRequest>("has the count {}; the limit is 1 to {}", port.count, kMostFields);
  }
  if (port.role == Role::table && (port.axis < 0 || port.axis >= count(problem.shape))) {
    fail<BadRequest>("is a table along axis {}; the axes are 0 to {}", port.axis, problem.shape.size() - 1);
  }
  if (port.role == Role::scratch && !user.line_axis) fail<BadRequest>("is scratch, which only a line operator has");
  if (port.role == Role::batch_sum && user.line_axis) {
    fail<BadRequest>("is a sum over the batch; move it to a pointwise operator after this one");
  }
}

void validate_operator(const Problem& problem, const Operator& user, bool is_last) {
  name_of(user.space);
  for (const std::string* text : {&user.body, &user.declarations}) {
    // Problems are compared and stored as JSON.
    const auto dumped = [&](auto handler) { return nlohmann::json(*text).dump(-1, ' ', false, handler); };
    using Handler = nlohmann::json::error_handler_t;
    if (text->find('\0') != std::string::npos || dumped(Handler::ignore) != dumped(Handler::replace)) {
      fail<BadRequest>("has source that is not text in UTF-8; convert it");
    }
  }
  if (user.inputs < 1 || user.inputs > kMostFields || user.outputs < 0 || user.outputs > kMostFields) {
    fail<BadRequest>("maps {} fields to {}; the limit is 1 to {}", user.inputs, user.outputs, kMostFields);
  }
  if (user.outputs == 0 && (!is_last || problem.in_place)) {
    fail<BadRequest>("has no outputs; only the last stage may, and not in place");
  }
  if (user.outputs == 0 && std::ranges::none_of(user.ports, is_written, &Port::role)) {
    fail<BadRequest>("has neither outputs nor sums, so the pipeline would have no result");
  }
  if (const std::optional<int> axis = user.line_axis) {
    if (*axis < 0 || *axis >= count(problem.shape) || axis_kinds(problem)[*axis] != Kind::none) {
      fail<BadRequest>("takes lines along axis {}; that must be an axis of the kind none", *axis);
    }
  }
  if (count(user.ports) > kMostPorts) fail<BadRequest>("has over the limit of {} ports", kMostPorts);
  std::set<std::string> names;
  for (const Port& port : user.ports) {
    require_identifier(port.name, "has a port that");
    if (!names.insert(port.name).second) fail<BadRequest>("has two ports named '{}'; rename one", port.name);
    try {
      validate_port(problem, user, port);
    } catch (const BadRequest& error) {
      fail<BadRequest>("has the port '{}', which {}", port.name, error.what());
    }
  }
}

void add_port(Outline& outline, const Port& port) {
  const Space space = outline.spaces.back();
  const auto known = std::ranges::find(outline.ports, port.name, [](const PlacedPort& one) { return one.port.name; });
  if (known == outline.ports.end()) return outline.ports.push_back({port, space});
  if (is_written(port.role) || known->port != port) {
    fail<BadRequest>("has the port '{}', as an earlier one does; only equal ports that are read can share a name",
                     port.name);
  }
  if (port.role != Role::parameter && known->space != space) {
    fail<BadRequest>("has the array '{}', which an earlier one reads in the other space; rename one", port.name);
  }
}

void add_operator(Outline& outline, const Operator& user) {
  const Space space = outline.spaces.back();
  if (user.space != Space::automatic && user.space != space) {
    fail<BadRequest>("works in {} space, and the data is in {} space there; add or remove a transform",
                     name_of(user.space), name_of(space));
  }
  if (user.inputs != outline.target_fields) {
    fail<BadRequest>("takes {} field(s), and the operator before it gives {}", user.inputs, outline.target_fields);
  }
  outline.target_fields = user.outputs;
  outline.most_fields = std::max({outline.most_fields, user.inputs, user.outputs});
  for (const Port& port : user.ports) {
    if (port.role != Role::scratch) add_port(outline, port);
  }
  outline.spaces.push_back(space);
}

void add_transform(Outline& outline, Direction direction) {
  const bool forward = direction == Direction::forward;
  if (outline.spaces.back() != (forward ? Space::real : Space::spectral)) {
    fail<BadRequest>("stage {} of the pipeline is a second {} transform in a row; the directions must alternate",
                     outline.spaces.size() - 1, name_of(direction));
  }
  outline.spaces.push_back(forward ? Space::spectral : Space::real);
}

void require_within_limits(const Outline& outline) {
  int sums = 0;
  int parameter_bytes = 0;
  for (const auto& [port, space] : outline.ports) {
    if (sums_points(port.role)) sums += parts_of(port);
    if (port.role == Role::parameter) parameter_bytes += bytes_of(port);
  }
  if (count(outline.ports) > kMostPorts || sums > kMostSums || parameter_bytes > kMostParameterBytes) {
    fail<BadRequest>("the pipeline has {} ports, {} sums and {} bytes of parameters; the limits are {}, {} and {}",
                     outline.ports.size(), sums, parameter_bytes, kMostPorts, kMostSums, kMostParameterBytes);
  }
}

bool shows_spectrum(const Outline& outline) {
  const auto pins_it = [](const PlacedPort& one) { return one.space == Space::spectral && pins_layout(one.port.role); };
  return outline.spaces.front() == Space::spectral || outline.spaces.back() == Space::spectral ||
         std::ranges::any_of(outline.ports, pins_it);
}

}  // namespace

Space source_space(const Problem& problem) {
  for (const PipelineStage& stage : problem.pipeline) {
    const auto* direction = std::get_if<Direction>(&stage);
    if (direction != nullptr) return *direction == Direction::forward ? Space::real : Space::spectral;
  }
  for (const PipelineStage& stage : problem.pipeline) {
    if (std::get<Operator>(stage).space == Space::spectral) return Space::spectral;
  }
  return Space::real;
}

int source_fields(const Problem& problem) {
  for (const PipelineStage& stage : problem.pipeline) {
    if (const auto* user = std::get_if<Operator>(&stage)) return user->inputs;
  }
  return 1;
}

Outline outline_of(const Problem& problem) {
  if (count(problem.pipeline) > kMostPipelineStages) {
    fail<BadRequest>("the pipeline has {} stages; the limit is {}", problem.pipeline.size(), kMostPipelineStages);
  }
  if (problem.halo || problem.element_bytes != 0) {
    fail<BadRequest>("a pipeline computes with numbers, so it can have neither a halo nor element bytes");
  }
  Outline outline{.spaces = {source_space(problem)}, .target_fields = source_fields(problem), .ports = {}};
  for (int index = 0; index < count(problem.pipeline); ++index) {
    const auto* user = std::get_if<Operator>(&problem.pipeline[index]);
    if (user == nullptr) {
      name_of(std::get<Direction>(problem.pipeline[index]));
      add_transform(outline, std::get<Direction>(problem.pipeline[index]));
      continue;
    }
    require_identifier(user->name, fmt::format("the operator in stage {} of the pipeline", index));
    try {
      validate_operator(problem, *user, index + 1 == count(problem.pipeline));
      add_operator(outline, *user);
    } catch (const BadRequest& error) {
      fail<BadRequest>("the operator '{}', stage {} of the pipeline, {}", user->name, index, error.what());
    }
  }
  require_within_limits(outline);
  return outline;
}

Space space_read_by(const Problem& problem, Direction direction) {
  const std::vector<Space> spaces =
      problem.pipeline.empty() ? std::vector{Space::real, Space::spectral} : outline_of(problem).spaces;
  return direction == Direction::forward ? spaces.front() : spaces.back();
}

Problem with_most_arrays(const Problem& problem, std::optional<Space> space) {
  const Outline outline = outline_of(problem);
  Problem plain = problem;
  plain.pipeline.clear();
  plain.batch = space ? 1 : problem.batch * outline.most_fields;
  const auto hold = [&](Space where, Index arrays) {
    if (space.value_or(where) == where) plain.batch = std::max(plain.batch, arrays);
  };
  hold(outline.spaces.front(), problem.batch * source_fields(problem));
  hold(outline.spaces.back(), problem.batch * outline.target_fields);
  for (const auto& [port, where] : outline.ports) {
    if (is_field(port.role)) hold(where, port.count * (port.role == Role::batch_field ? problem.batch : 1));
  }
  return plain;
}

Problem transform_of(const Problem& problem) {
  Problem plain = problem;
  if (problem.pipeline.empty()) return plain;
  const Outline outline = outline_of(problem);
  plain.pipeline.clear();
  plain.batch *= outline.most_fields;
  if (problem.sphere || shows_spectrum(outline)) return plain;

  plain.output_distribution = OutputDistribution::transposed;
  plain.whole_axis.reset();
  plain.output = storage_in(order_of(problem.input, count(problem.shape)));
  for (int index = 0; index < count(problem.pipeline) && !plain.whole_axis; ++index) {
    const auto* user = std::get_if<Operator>(&problem.pipeline[index]);
    if (user != nullptr && outline.spaces[index] == Space::spectral) plain.whole_axis = user->line_axis;
  }
  return plain;
}

}  // namespace wefft
