#include "planner/problem/validate_operator.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

constexpr std::size_t kLongestName = 64;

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

void validate_length(const Operator& user, const Port& port) {
  constexpr Index kLongestTable = Index{1} << 40;
  const bool is_sum = port.role == Role::sum || port.role == Role::rank_sum;
  if (!is_sum && port.role != Role::table && port.role != Role::device_value)
    fail<BadRequest>("is a {}, and has a length; only a table, a sum and a device value do", name_of(port.role));
  if (const Index most = port.role == Role::table ? kLongestTable : kMostBins; port.length < 0 || port.length > most) {
    fail<BadRequest>("needs a length from 1 to {}, and has {}; for a C++ operator, give it to operator_of", most,
                     port.length < 0 ? "none" : std::to_string(port.length));
  }
  if (is_sum && user.line_axis) fail<BadRequest>("has bins; move it to a pointwise operator after this one");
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
  if (port.length != 0) validate_length(user, port);
  if (port.role == Role::parameter) return validate_parameter(port);
  if (port.type != PortType::real && port.type != PortType::complex) {
    fail<BadRequest>("is a {} of the type {}; it must be real or complex", name_of(port.role), name_of(port.type));
  }
  if (port.value) fail<BadRequest>("is a {}, and has a value; only a parameter does", name_of(port.role));
  if (port.count < 1 || port.count > kMostFields) {
    fail<BadRequest>("has the count {}; the limit is 1 to {}", port.count, kMostFields);
  }
  if ((port.role == Role::max || port.role == Role::min) && port.type != PortType::real)
    fail<BadRequest>("is a {} of complex numbers, which have no order; make it real", name_of(port.role));
  if (is_table_along_axis(port) && (port.axis < 0 || port.axis >= count(problem.shape))) {
    fail<BadRequest>("is a table along axis {}; the axes are 0 to {}", port.axis, problem.shape.size() - 1);
  }
  if (port.role == Role::scratch && !user.line_axis) fail<BadRequest>("is scratch, which only a line operator has");
  if (port.role == Role::batch_sum && user.line_axis) {
    fail<BadRequest>("is a sum over the batch; move it to a pointwise operator after this one");
  }
}

}  // namespace

void require_identifier(const std::string& name, std::string_view what) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  if (name.empty() || name.size() > kLongestName || name.find_first_not_of(kLetters) != std::string::npos ||
      (name.front() >= '0' && name.front() <= '9')) {
    fail<BadRequest>("{} is named '{:.64}'; a name is a C++ identifier of at most {} letters, digits and underscores",
                     what, name, kLongestName);
  }
}

void validate_operator(const Problem& problem, const Operator& user) {
  name_of(user.space);
  for (const std::string* text : {&user.body, &user.declarations}) {
    // Problems are compared and stored as JSON.
    const auto dumped = [&](auto handler) { return nlohmann::json(*text).dump(-1, ' ', false, handler); };
    using Handler = nlohmann::json::error_handler_t;
    if (text->find('\0') != std::string::npos || dumped(Handler::ignore) != dumped(Handler::replace)) {
      fail<BadRequest>("has source that is not text in UTF-8; convert it");
    }
  }
  if (user.inputs < 0 || user.inputs > kMostFields || user.outputs < 0 || user.outputs > kMostFields) {
    fail<BadRequest>("maps {} fields to {}; the limit is 0 to {}", user.inputs, user.outputs, kMostFields);
  }
  if (user.outputs == 0 && std::ranges::none_of(user.ports, is_written, &Port::role)) {
    fail<BadRequest>("has no outputs and writes no port, so it would have no result");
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

}  // namespace wefft
