#include "runtime/plan/ports.hpp"

#include <fmt/ranges.h>

#include "planner/base/fail.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {
namespace {

void check_blocks(const PortArray& port, const detail::BoundArray& array, const std::vector<Program>& programs) {
  const std::string& name = port.port.name;
  if (is_written(port.port.role) && !array.is_writable) {
    fail<BadRequest>("the pipeline writes '{}', and it was given as const", name);
  }
  if (array.operand.blocks.size() != programs.size()) {
    fail<BadRequest>("'{}' has {} block(s), and this process has {} rank(s); pass an Array from make_array", name,
                     array.operand.blocks.size(), programs.size());
  }
  for (int local = 0; local < count(array.operand.bytes); ++local) {
    const Index needed = port.array.bytes(programs[local].rank);
    if (array.operand.bytes[local] >= static_cast<std::size_t>(needed)) continue;
    fail<BadRequest>("'{}' has {} bytes on rank {}, and the plan needs {}; {}", name, array.operand.bytes[local],
                     programs[local].rank, needed,
                     array.is_vector ? "size it with the port's layout" : "make it with make_array");
  }
}

}  // namespace

int port_number(const Schedule& schedule, std::string_view name) {
  if (const int number = schedule.port_named(name); number >= 0) return number;
  std::vector<std::string_view> names;
  for (const PortArray& port : schedule.ports) names.emplace_back(port.port.name);
  fail<BadRequest>("the plan has no port '{}'; it has {}", name,
                   names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

std::vector<Port> ports_of(const Schedule& schedule) {
  std::vector<Port> all;
  for (const PortArray& port : schedule.ports) all.push_back(port.port);
  return all;
}

const PortArray& array_port(const Schedule& schedule, std::string_view name, detail::ElementTag given) {
  const PortArray& port = schedule.ports[port_number(schedule, name)];
  if (port.port.role == Role::parameter) fail<BadRequest>("'{}' is a parameter, and no array; bind a value", name);
  const detail::ElementTag own = tag_of(element_of(port));
  if (given == detail::ElementTag::unchecked || given == own) return port;
  fail<BadRequest>("'{}' was given as {}, and the plan's is {}", name, type_name(given), type_name(own));
}

void refuse_vectors(const std::vector<Binding>& bindings) {
  for (const Binding& binding : bindings) {
    const auto* array = std::get_if<detail::BoundArray>(&detail::Access::value(binding));
    if (array == nullptr || !array->is_vector) continue;
    fail<BadRequest>("'{}' is a vector, which only a HostPlan takes; bind an Array from make_array or make_table",
                     binding.name());
  }
}

template <class Number>
const void* PortValues::keep(int port, Number number) {
  switch (schedule_.ports[port].port.type) {
    case PortType::integer: return &numbers_[port].emplace<std::int64_t>(static_cast<std::int64_t>(number));
    case PortType::real: return &numbers_[port].emplace<double>(static_cast<double>(number));
    default: return &numbers_[port].emplace<std::complex<double>>(static_cast<double>(number));
  }
}

const void* PortValues::parameter(int port, const Binding& binding) {
  const Port& own = schedule_.ports[port].port;
  const auto& value = detail::Access::value(binding);
  if (own.type == PortType::structure) {
    const auto* bytes = std::get_if<std::vector<std::byte>>(&value);
    if (bytes != nullptr && count(*bytes) == own.bytes) return bytes->data();
    fail<BadRequest>("the parameter '{}' takes a {}, which has {} bytes, and was given something else", own.name,
                     own.type_name, own.bytes);
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return keep(port, *integer);
  if (const auto* real = std::get_if<double>(&value); real != nullptr && own.type != PortType::integer)
    return keep(port, *real);
  if (const auto* complex = std::get_if<std::complex<double>>(&value);
      complex != nullptr && own.type == PortType::complex) {
    return complex;
  }
  fail<BadRequest>("the parameter '{}' takes a number of the type {}, and was given something else", own.name,
                   name_of(own.type));
}

void PortValues::bind(const std::vector<Binding>& bindings, std::vector<Arguments>& arguments) {
  std::vector<bool> is_bound(schedule_.ports.size());
  for (Arguments& own : arguments) own.ports.resize(schedule_.ports.size());
  for (const Binding& binding : bindings) {
    const int number = port_number(schedule_, binding.name());
    const PortArray& port = schedule_.ports[number];
    if (is_bound[number]) fail<BadRequest>("the call binds '{}' twice; keep one", binding.name());
    is_bound[number] = true;
    if (port.port.role == Role::parameter) {
      const void* value = readable_[number] = parameter(number, binding);
      for (Arguments& own : arguments) own.ports[number] = value;
      continue;
    }
    const auto* array = std::get_if<detail::BoundArray>(&detail::Access::value(binding));
    if (array == nullptr) {
      fail<BadRequest>("'{}' is a {}; bind an Array or a pointer, and not a value", binding.name(),
                       name_of(port.port.role));
    }
    check_blocks(array_port(schedule_, binding.name(), array->operand.tag), *array, programs_);
    for (int local = 0; local < count(arguments); ++local)
      arguments[local].ports[number] = array->operand.blocks[local];
  }
  for (int number = 0; number < count(is_bound); ++number) {
    const Port& port = schedule_.ports[number].port;
    if (!is_bound[number] && !port.value)
      fail<BadRequest>("the call binds nothing to the {} '{}'", name_of(port.role), port.name);
  }
}

void PortValues::complete(int local, Arguments& arguments) {
  if (arguments.ports.empty()) arguments.ports.resize(schedule_.ports.size());
  if (arguments.ports.size() != schedule_.ports.size()) {
    fail<BadRequest>("rank {} was given {} port(s), and the plan has {}", programs_[local].rank, arguments.ports.size(),
                     schedule_.ports.size());
  }
  for (int number = 0; number < count(arguments.ports); ++number) {
    const Port& port = schedule_.ports[number].port;
    const void*& given = arguments.ports[number];
    if (given == nullptr && port.value) {
      given = keep(number, *port.value);
    } else if (given == nullptr &&
               (port.role == Role::parameter || schedule_.ports[number].array.size(programs_[local].rank) > 0)) {
      fail<BadRequest>("rank {} was given null for the {} '{}'", programs_[local].rank, name_of(port.role), port.name);
    } else if (port.role != Role::parameter) {
      check_alignment(local, number, given);
    } else if (given != readable_[number]) {
      if (!host_can_read(address_of(given))) {
        fail<BadRequest>(
            "the parameter '{}' is at {}, which the host cannot read; give the address of a value on the host",
            port.name, given);
      }
      readable_[number] = given;
    }
  }
}

void PortValues::check_alignment(int local, int port, const void* array) const {
  const PortArray& own = schedule_.ports[port];
  if (address_of(array) % own.array.element.bytes() == 0 || own.array.size(programs_[local].rank) == 0) return;
  fail<BadRequest>("'{}' is at {} on rank {}; it must be aligned to {} bytes", own.port.name, array,
                   programs_[local].rank, own.array.element.bytes());
}

}  // namespace wefft
