#include <fmt/ranges.h>

#include "cli/request/request.hpp"
#include "cli/run/host_transform.hpp"
#include "cli/run/run.hpp"
#include "planner/problem/dimensions.hpp"

namespace wefft::cli {
namespace {

// A rank may hold the mode -G of a half sphere where the files have G. A spectrum's value there is the conjugate, but a
// port's value is unknown. So with such a port, the ranks are given the files' own list.
Problem problem_on_ranks(const CommandLine& line, const RunRequest& request) {
  Problem problem = request.files.problem;
  if (problem.sphere && Dimensions(problem).real_dim && !request.ports.spectral_fields.empty() && !line.plan_file) {
    problem.sphere = request.modes.dealt_to(request.blueprint.machine.ranks);
    problem.output.blocks.clear();
  }
  return problem;
}

class RunOnRanks {
 public:
  RunOnRanks(const CommandLine& line, const Job& job, const RunRequest& request)
      : job_(job),
        request_(request),
        plan_(plan_on_ranks(line, job, problem_on_ranks(line, request), request.options)) {}

  RunReport run(const std::string& path, Direction direction) {
    std::vector<Binding> bindings = typed_.parameters;
    job_.together([&] {
      for (const Port& port : plan_.ports()) {
        if (port.role != Role::parameter) bindings.emplace_back(port.name, make_array(port));
      }
    });
    RunReport report{
        describe(plan_), request_.header_of_result(layout_read_by(plan_, opposite(direction), 0), direction), {}};

    // All room on the disk is taken before the long work starts.
    OutputFiles outputs(job_);
    const File& output = add_npy(outputs, path, report.target);
    std::map<std::string, const File*> sum_files;
    for (const Port& port : plan_.ports()) {
      if (is_written(port.role) && typed_.has_file(port))
        sum_files[port.name] = &add_npy(outputs, typed_.file_of(port), header_of(port));
    }
    if (request_.modes_to_write) request_.modes.write(job_, outputs, *request_.modes_to_write);

    HostTransform transform = job_.together([&] {
      return HostTransform(plan_, direction, [&](HostBlock& block) {
        if (!request_.input) return;
        request_.modes.locate(block);
        read_block(*request_.input, request_.source, block, request_.files.conversion);
      });
    });
    transform.enqueue(bindings);
    context_.synchronize();
    write_blocks(output, report.target, [&](int local) {
      HostBlock block = transform.result(local);
      request_.modes.locate(block);
      return block;
    });
    for (const Port& port : plan_.ports()) {
      if (sum_files.contains(port.name)) {
        write_blocks(*sum_files.at(port.name), header_of(port), [&](int local) { return values_of(port, local); });
        report.sums += sum_in_file(port, typed_.file_of(port));
      } else if (reduces_points(port.role)) {
        report.sums += lines_of(port);
      }
    }
    outputs.commit();
    return report;
  }

 private:
  Layout layout(const Port& port, int local) const { return plan_.layout(port.name, context_.first_rank() + local); }
  NpyHeader header_of(const Port& sum) const {
    return typed_.header_of_sum(sum, layout(sum, 0), request_.modes.mark());
  }

  // Makes a block of zeros that knows its place in the port's file.
  HostBlock file_block(const Port& port, int local) const {
    const Layout held = layout(port, local);
    HostBlock block = block_for(held);
    if (!plan_.problem().sphere || !typed_.spectral_fields.contains(port.name)) return block;
    block.wave_vectors = held.wave_vectors();
    request_.modes.locate(block);
    for (std::size_t mode = 0; mode < block.places.size(); ++mode) {
      if (!block.places[mode].is_negated) continue;
      fail<BadRequest>(
          "the plan file has the mode ({}) where '{}' has its negative, and a port's value at one says nothing of the "
          "other; give the problem in place of --plan",
          fmt::join(block.wave_vectors[mode], ", "),
          typed_.has_file(port) ? typed_.file_of(port) : typed_.first_states.at(port.name));
    }
    return block;
  }

  // The array of a port that the pipeline reads is filled from its file. The others start as zeros.
  Array<std::byte>& make_array(const Port& port) {
    Array<std::byte>& array = arrays_.emplace(port.name, plan_.make_array<std::byte>(port.name)).first->second;
    if (is_written(port.role) && !typed_.first_states.contains(port.name)) {
      for (int local = 0; local < context_.local_ranks(); ++local)
        array.copy_from_host(std::vector<std::byte>(array.size(local)), local);
      return array;
    }
    const File file = open_npy(port.role == Role::state ? typed_.first_states.at(port.name) : typed_.file_of(port));
    const NpyHeader header = read_header_for(file, port, layout(port, 0));
    for (int local = 0; local < context_.local_ranks(); ++local) {
      HostBlock block = file_block(port, local);
      read_block(file, header, block);
      array.copy_from_host(block.bytes, local);
    }
    return array;
  }

  HostBlock values_of(const Port& sum, int local) const {
    HostBlock block = file_block(sum, local);
    arrays_.at(sum.name).copy_to_host(block.bytes, local);
    return block;
  }

  // Collective.
  void write_blocks(const File& file, const NpyHeader& header, const std::function<HostBlock(int)>& block_of) const {
    for (int local = 0; local < context_.local_ranks(); ++local)
      write_block(job_, file, header, job_.together([&] { return block_of(local); }));
  }

  // Returns a line with a sum's values, or one for each rank if each has its own. Collective.
  std::string lines_of(const Port& sum) const {
    if (reduces_ranks(sum.role)) return sum_as_text(sum.name, values_of(sum, 0));
    std::string own;
    for (int local = 0; local < context_.local_ranks(); ++local)
      own += sum_as_text(fmt::format("{} on rank {}", sum.name, context_.first_rank() + local), values_of(sum, local));
    std::string all;
    for (int process = 0; process < job_.size(); ++process) all += job_.broadcast(own, process);
    return all;
  }

  const Job& job_;
  const RunRequest& request_;
  const TypedBindings& typed_ = request_.ports;
  Plan plan_;
  Context context_ = context_of(plan_);
  /// The ports' arrays, by their names.
  std::map<std::string, Array<std::byte>> arrays_;
};

}  // namespace

RunReport run_on_ranks(const CommandLine& line, const Job& job, const RunRequest& request) {
  return RunOnRanks(line, job, request).run(line.output, requested_direction(line));
}

}  // namespace wefft::cli
