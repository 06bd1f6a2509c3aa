#include "cli/bound_ports.hpp"

#include <fmt/core.h>

#include "cli/npy_blocks.hpp"
#include "planner/pipeline/outline.hpp"

namespace wefft::cli {

BoundPorts::BoundPorts(const Context& context, const Plan& plan, const TypedBindings& typed)
    : context_(context), plan_(plan), typed_(typed) {
  for (const Port& port : plan.ports()) {
    if (port.role != Role::parameter) bind_array(port);
  }
}

void BoundPorts::bind_array(const Port& port) {
  Array<std::byte>& array = arrays_.emplace(port.name, plan_.make_array<std::byte>(port.name)).first->second;
  if (is_written(port.role)) return;
  const File file = open_npy(typed_.file_of(port));
  const NpyHeader header = read_header_for(file, port, layout(port, 0));
  for (int local = 0; local < context_.local_ranks(); ++local) {
    HostBlock block = block_for(layout(port, local));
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
      sum_files_[port.name] = &files.add(typed_.file_of(port), make_header_for(layout(port, 0)));
  }
}

void BoundPorts::write(const Job& job, const Port& port) const {
  const NpyHeader header = make_header_for(layout(port, 0));
  job.together([&] {
    for (int local = 0; local < context_.local_ranks(); ++local) {
      HostBlock block = block_for(layout(port, local));
      arrays_.at(port.name).copy_to_host(block.bytes, local);
      write_block(*sum_files_.at(port.name), header, block, job.size() == 1);
    }
  });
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
