#include "cli/run/typed_bindings.hpp"

#include <charconv>
#include <cmath>

#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "runtime/plan/ports.hpp"

namespace wefft::cli {
namespace {

constexpr std::string_view kNewState = ".new";

template <class Number>
Number number_for(const Port& port, std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), number);
  if (error == std::errc() && end == text.end() && std::isfinite(number)) return number;
  fail<BadRequest>("--bind gives the {} parameter '{}' the value '{}'; write it as in {}", name_of(port.type),
                   port.name, text,
                   port.type == PortType::integer ? "3"
                   : port.type == PortType::real  ? "0.5 or 1e-3"
                                                  : "0.5 or 0.5,-2");
}

Binding parameter_from(const Port& port, std::string_view text) {
  if (port.type == PortType::integer) return {port.name, number_for<std::int64_t>(port, text)};
  const std::size_t comma = port.type == PortType::complex ? text.find(',') : std::string_view::npos;
  const auto real = number_for<double>(port, text.substr(0, comma));
  if (comma == std::string_view::npos) return {port.name, real};
  return {port.name, std::complex(real, number_for<double>(port, text.substr(comma + 1)))};
}

}  // namespace

TypedBindings::TypedBindings(const Schedule& schedule, const std::vector<std::string>& typed) {
  std::map<std::string, std::string> values;
  for (const std::string& text : typed) {
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos) fail<BadRequest>("--bind has '{}'; write NAME=VALUE, as in viscosity=0.01", text);
    const std::string name = text.substr(0, sign);
    const bool is_new_state = name.ends_with(kNewState);
    const Port& port =
        schedule.ports[port_number(schedule, name.substr(0, name.size() - (is_new_state ? kNewState.size() : 0)))].port;
    if (is_new_state && port.role != Role::state)
      fail<BadRequest>("--bind has '{}', and '{}' is no state; leave out {}", name, port.name, kNewState);
    if (!values.emplace(name, text.substr(sign + 1)).second)
      fail<BadRequest>("--bind names '{}' twice; keep one", name);
  }
  for (const PortArray& array : schedule.ports) {
    const Port& port = array.port;
    const bool is_given = values.contains(port.name);
    if (port.type == PortType::structure) {
      fail<BadRequest>("the parameter '{}' is a structure, which only a program can bind", port.name);
    }
    const auto new_state = values.find(port.name + std::string(kNewState));
    if (new_state != values.end()) add_file(array, new_state->second, true);
    if (!is_given && !port.value && !reduces_points(port.role) && port.role != Role::state) {
      fail<BadRequest>("the pipeline has the {0} '{1}'; add --bind {1}={2}", name_of(port.role), port.name,
                       port.role == Role::parameter ? "NUMBER" : "FILE.npy");
    }
    if (!is_given) continue;
    if (port.role == Role::rank_sum) {
      fail<BadRequest>("'{}' has a value on each rank, which is printed; leave its --bind out", port.name);
    }
    if (port.role == Role::parameter) {
      parameters.push_back(parameter_from(port, values.at(port.name)));
      continue;
    }
    add_file(array, values.at(port.name), is_written(port.role) && port.role != Role::state);
  }
}

void TypedBindings::add_file(const PortArray& array, const std::string& path, bool is_output) {
  const Port& port = array.port;
  (port.role == Role::state && !is_output ? first_states : paths)[port.name] = path;
  (is_output ? files_written : files_read).push_back({fmt::format("{}'s file", port.name), path});
  if (!is_field(port.role) || array.space != Space::spectral) return;
  spectral_fields.insert(port.name);
  if (!is_output) spectra_read.push_back(path);
}

NpyHeader read_header_for(const File& file, const Port& port, const Layout& layout) {
  NpyHeader header = read_npy_header(file);
  if ((header.shape != shape_in_file(layout) && header.shape != shape_in_file(layout, /*has_batch_axis=*/true)) ||
      (header.type.is_complex() && !layout.is_complex())) {
    fail<BadRequest>("'{}' is {} of shape {}, and the {} '{}' is {} of shape {}", file.name(), header.type.name(),
                     as_tuple(header.shape), name_of(port.role), port.name, name_of(port.type),
                     as_tuple(shape_in_file(layout)));
  }
  return header;
}

NpyHeader TypedBindings::header_of_sum(const Port& sum, const Layout& layout, const std::string& mark) const {
  return make_npy_header(NpyType::of(element_in(layout)), shape_in_file(layout),
                         spectral_fields.contains(sum.name) ? mark : "");
}

std::string sum_as_text(const std::string& title, const HostBlock& values) {
  std::string text = title + ":";
  for (Index index = 0; index < volume(values.box); ++index) {
    const std::complex<double> value = values.get(index);
    text += values.element.is_complex ? fmt::format(" {},{}", value.real(), value.imag())
                                      : fmt::format(" {}", value.real());
  }
  return text + '\n';
}

std::string sum_in_file(const Port& sum, const std::string& path) {
  return fmt::format("wrote the {} '{}' to {}\n",
                     sum.role == Role::rank_sum || sum.role == Role::batch_sum ? "sum" : name_of(sum.role), sum.name,
                     path);
}

}  // namespace wefft::cli
