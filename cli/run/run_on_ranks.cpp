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
        if (port.role != Role::parameter) bindings.emplace_back(port.name, make_zeros(port));
      }
    });
    for (const Port& port : plan_.ports()) {
      if (port.role != Role::parameter && (!is_written(port.role) || typed_.first_states.contains(port.name)))
        fill(port);
    }
    RunReport report{
        describe(plan_), request_.header_of_result(layout_read_by(plan_, opposite(direction), 0), direction), {}};

    // All room on the disk is taken before the long work starts.
    OutputFiles outputs(job_);
    const File& output = outputs.add_npy(path, report.target);
    std::map<std::string, const File*> sum_files;
    for (const Port& port : plan_.ports()) {
      if (is_written(port.role) && typed_.has_file(port))
        sum_files[port.name] = &outputs.add_npy(typed_.file_of(port), header_of(port));
    }
    if (request_.modes_to_write) write_mode_list(job_, outputs, request_.modes, *request_.modes_to_write);

    HostTransform transform =
        job_.together([&] { return HostTransform(plan_, direction, [](HostBlock& /*zeros*/) {}); });
    if (request_.input) {
      const Layout source = layout_read_by(plan_, direction, 0);
      const Element element =
          plan_.problem().element_bytes != 0 ? Dimensions(plan_.problem()).input_element : element_in(source);
      read(*request_.input, request_.source, blocks_read_by(direction, transform.source()), element,
           request_.files.conversion);
    }
    transform.enqueue(bindings);
    context_.synchronize();
    write(output, report.target, blocks_read_by(opposite(direction), transform.target()));
    for (const Port& port : plan_.ports()) {
      if (sum_files.contains(port.name)) {
        write(*sum_files.at(port.name), header_of(port), blocks_of(port));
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

  // Collective.
  OwnBlocks blocks_in(const Array<std::byte>& array, const std::function<Layout(int)>& layout_of,
                      bool is_spectrum) const {
    return job_.together([&] {
      OwnBlocks blocks;
      for (int local = 0; local < context_.local_ranks(); ++local) {
        const Layout held = layout_of(local);
        RankBlock& block = blocks.ranks.emplace_back(rank_block(held, array.data(local), context_.gpu(local)));
        if (is_spectrum && plan_.problem().sphere) block.places = request_.modes.places_of(held.wave_vectors());
        blocks.element_bytes = static_cast<Index>(held.element_bytes());
      }
      return blocks;
    });
  }

  OwnBlocks blocks_read_by(Direction reader, const Array<std::byte>& array) const {
    const auto layout_of = [&](int local) { return layout_read_by(plan_, reader, local); };
    return blocks_in(array, layout_of, space_read_by(plan_.problem(), reader) == Space::spectral);
  }

  OwnBlocks blocks_of(const Port& port) const {
    const auto layout_of = [&](int local) { return layout(port, local); };
    OwnBlocks blocks = blocks_in(arrays_.at(port.name), layout_of, typed_.spectral_fields.contains(port.name));
    job_.together([&] {
      for (int local = 0; local < count(blocks.ranks); ++local) {
        const std::vector<ModePlace>& places = blocks.ranks[local].places;
        const auto negated = std::ranges::find_if(places, &ModePlace::is_negated);
        if (negated == places.end()) continue;
        fail<BadRequest>(
            "the plan file has the mode ({}) where '{}' has its negative, and a port's value at one says nothing of "
            "the other; give the problem in place of --plan",
            fmt::join(layout_of(local).wave_vectors()[negated - places.begin()], ", "),
            typed_.has_file(port) ? typed_.file_of(port) : typed_.first_states.at(port.name));
      }
    });
    return blocks;
  }

  Array<std::byte>& make_zeros(const Port& port) {
    Array<std::byte>& array = arrays_.emplace(port.name, plan_.make_array<std::byte>(port.name)).first->second;
    for (int local = 0; local < context_.local_ranks(); ++local)
      array.copy_from_host(std::vector<std::byte>(array.size(local)), local);
    return array;
  }

  // Fills the array of a port that the pipeline reads from its file. Collective.
  void fill(const Port& port) const {
    const std::string& path = port.role == Role::state ? typed_.first_states.at(port.name) : typed_.file_of(port);
    const File file = job_.together([&] { return open_npy(path); });
    const NpyHeader header = job_.together([&] { return read_header_for(file, port, layout(port, 0)); });
    read(file, header, blocks_of(port), element_in(layout(port, 0)), Conversion::rounding);
  }

  HostBlock values_of(const Port& sum, int local) const {
    HostBlock block = block_for(layout(sum, local));
    arrays_.at(sum.name).copy_to_host(block.bytes, local);
    return block;
  }

  // These two are collective.
  void read(const File& file, const NpyHeader& header, const OwnBlocks& blocks, Element element,
            Conversion conversion) const {
    job_.as_team(
        [&](Team& team) { read_blocks(team, file, header, blocks, converter_to(element, file, header, conversion)); });
  }
  void write(const File& file, const NpyHeader& header, const OwnBlocks& blocks) const {
    job_.as_team([&](Team& team) { write_blocks(team, file, header, blocks); });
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
