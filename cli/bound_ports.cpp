#include "cli/bound_ports.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "cli/npy_blocks.hpp"
#include "cli/output_file.hpp"
#include "planner/names.hpp"
#include "planner/pipeline/outline.hpp"
#include "runtime/ports.hpp"
#include "runtime/state.hpp"

namespace wefft::cli {
namespace {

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

Extents shape_in_file(const Layout& layout) {
  Extents shape = layout.global_shape();
  if (layout.batch() != 1) shape.insert(shape.begin(), layout.batch());
  return shape;
}

}  // namespace

BoundPorts::BoundPorts(const Context& context, const Plan& plan, const std::vector<std::string>& typed)
    : context_(context), plan_(plan) {
  for (const std::string& text : typed) {
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos) fail<BadRequest>("--bind has '{}'; write NAME=VALUE, as in viscosity=0.01", text);
    const std::string name = text.substr(0, sign);
    port_number(detail::Access::state(plan)->blueprint.schedules.front(), name);
    if (!values_.emplace(name, text.substr(sign + 1)).second)
      fail<BadRequest>("--bind names '{}' twice; keep one", name);
  }
  for (const Port& port : plan.ports()) {
    const bool is_given = values_.contains(port.name);
    if (port.type == PortType::structure) {
      fail<BadRequest>("the parameter '{}' is a structure, which only a program can bind", port.name);
    }
    if (!is_given && !port.value && !sums_points(port.role)) {
      fail<BadRequest>("the pipeline has the {0} '{1}'; add --bind {1}={2}", name_of(port.role), port.name,
                       port.role == Role::parameter ? "NUMBER" : "FILE.npy");
    }
    if (is_given && port.role == Role::rank_sum) {
      fail<BadRequest>("'{}' has a value on each rank, which is printed; leave its --bind out", port.name);
    }
    if (port.role != Role::parameter) {
      bind_array(port);
    } else if (is_given) {
      parameters_.push_back(parameter_from(port, values_.at(port.name)));
    }
  }
}

void BoundPorts::bind_array(const Port& port) {
  Array<std::byte>& array = arrays_.emplace(port.name, plan_.make_array<std::byte>(port.name)).first->second;
  if (is_written(port.role)) return;
  const std::string& path = values_.at(port.name);
  const File file = open_npy(path);
  const NpyHeader header = read_npy_header(file);
  const Layout first = layout(port, 0);
  Extents with_batch = first.global_shape();
  with_batch.insert(with_batch.begin(), first.batch());
  if ((header.shape != shape_in_file(first) && header.shape != with_batch) ||
      (header.type.is_complex() && !first.is_complex())) {
    fail<BadRequest>("'{}' is {} of shape {}, and the {} '{}' is {} of shape {}", path, header.type.name(),
                     as_tuple(header.shape), name_of(port.role), port.name, name_of(port.type),
                     as_tuple(shape_in_file(first)));
  }
  for (int local = 0; local < context_.local_ranks(); ++local) {
    HostBlock block = block_for(layout(port, local));
    read_block(file, header, block);
    array.copy_from_host(block.bytes, local);
  }
}

std::vector<Binding> BoundPorts::bindings() {
  std::vector<Binding> all = parameters_;
  for (auto& [name, array] : arrays_) all.emplace_back(name, array);
  return all;
}

std::vector<std::string> BoundPorts::files(bool written) const {
  std::vector<std::string> paths;
  for (const Port& port : plan_.ports()) {
    if (port.role != Role::parameter && is_written(port.role) == written && values_.contains(port.name))
      paths.push_back(values_.at(port.name));
  }
  return paths;
}

void BoundPorts::write(const Job& job, const Port& port) const {
  const Layout first = layout(port, 0);
  const NpyHeader header = make_npy_header(NpyType::of({first.precision(), first.is_complex()}), shape_in_file(first));
  OutputFile output(job, values_.at(port.name), header.file_bytes());
  job.together([&] {
    if (job.is_first()) write_npy_header(output.file(), header);
    for (int local = 0; local < context_.local_ranks(); ++local) {
      HostBlock block = block_for(layout(port, local));
      arrays_.at(port.name).copy_to_host(block.bytes, local);
      write_block(output.file(), header, block, job.size() == 1);
    }
  });
  output.commit();
}

std::string BoundPorts::values_of(const Port& sum, int local) const {
  HostBlock block = block_for(layout(sum, local));
  arrays_.at(sum.name).copy_to_host(block.bytes, local);
  std::string text =
      sum.role == Role::sum ? sum.name + ":" : fmt::format("{} on rank {}:", sum.name, context_.first_rank() + local);
  for (Index index = 0; index < volume(block.box); ++index) {
    const std::complex<double> value = block.get(index);
    text +=
        block.element.is_complex ? fmt::format(" {},{}", value.real(), value.imag()) : fmt::format(" {}", value.real());
  }
  return text + '\n';
}

std::string BoundPorts::report(const Job& job) const {
  std::string text;
  for (const Port& port : plan_.ports()) {
    if (!is_written(port.role)) continue;
    if (values_.contains(port.name)) {
      write(job, port);
      text += fmt::format("wrote the sum '{}' to {}\n", port.name, values_.at(port.name));
    } else if (port.role == Role::sum) {
      text += values_of(port, 0);
    } else {
      std::string own;
      for (int local = 0; local < context_.local_ranks(); ++local) own += values_of(port, local);
      for (int process = 0; process < job.size(); ++process) text += job.broadcast(own, process);
    }
  }
  return text;
}

}  // namespace wefft::cli
