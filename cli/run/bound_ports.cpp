#include "cli/run/bound_ports.hpp"

#include <fmt/ranges.h>

#include "cli/npy/npy_blocks.hpp"
#include "planner/base/fail.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft::cli {

BoundPorts::BoundPorts(const Context& context, const Plan& plan, const TypedBindings& typed, const ModeOrder& modes)
    : context_(context), plan_(plan), typed_(typed), modes_(modes) {
  for (const Port& port : plan.ports()) {
    if (port.role != Role::parameter) bind_array(port);
  }
}

HostBlock BoundPorts::file_block(const Port& port, int local) const {
  const Layout held = layout(port, local);
  HostBlock block = block_for(held);
  if (!plan_.problem().sphere || !typed_.is_spectral_field(port)) return block;
  block.wave_vectors = held.wave_vectors();
  modes_.locate(block);
  for (std::size_t mode = 0; mode < block.places.size(); ++mode) {
    if (!block.places[mode].is_negated) continue;
    fail<BadRequest>(
        "the plan file has the mode ({}) where '{}' has its negative, and a port's value at one says nothing of the "
        "other; give the problem in place of --plan",
        fmt::join(block.wave_vectors[mode], ", "), typed_.file_of(port));
  }
  return block;
}

void BoundPorts::bind_array(const Port& port) {
  Array<std::byte>& array = arrays_.emplace(port.name, plan_.make_array<std::byte>(port.name)).first->second;
  if (is_written(port.role)) return;
  const File file = open_npy(typed_.file_of(port));
  const NpyHeader header = read_header_for(file, port, layout(port, 0));
  for (int local = 0; local < context_.local_ranks(); ++local) {
    HostBlock block = file_block(port, local);
    read_block(file, header, block);
    array.copy_from_host(block.bytes, local);
  }
}

std::vector<Binding> BoundPorts::bindings() {
  std::vector<Binding> all = typed_.parameters();
  for (auto& [name, array] : arrays_) all.emplace_back(name, array);
  return all;
}

void BoundPorts::reserve_sums(RunFiles& files) {
  for (const Port& port : plan_.ports()) {
    if (is_written(port.role) && typed_.has_file(port))
      sum_files_[port.name] = &files.add(typed_.file_of(port), header_of(port));
  }
}

void BoundPorts::write(const Job& job, const Port& port) const {
  const NpyHeader header = header_of(port);
  for (int local = 0; local < context_.local_ranks(); ++local) {
    write_block(job, *sum_files_.at(port.name), header, job.together([&] {
      HostBlock block = file_block(port, local);
      arrays_.at(port.name).copy_to_host(block.bytes, local);
      return block;
    }));
  }
}

std::string BoundPorts::values_of(const Port& sum, int local) const {
  HostBlock block = block_for(layout(sum, local));
  arrays_.at(sum.name).copy_to_host(block.bytes, local);
  return sum_as_text(
      sum.role == Role::sum ? sum.name : fmt::format("{} on rank {}", sum.name, context_.first_rank() + local), block);
}

std::string BoundPorts::report(const Job& job) const {
  std::string text;
  for (const Port& port : plan_.ports()) {
    if (!is_written(port.role)) continue;
    if (typed_.has_file(port)) {
      write(job, port);
      text += sum_in_file(port, typed_.file_of(port));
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
