#include <filesystem>
#include <set>

#include "cli/bound_ports.hpp"
#include "cli/commands.hpp"
#include "cli/file_problem.hpp"
#include "cli/host_transform.hpp"
#include "cli/npy_blocks.hpp"
#include "cli/output_file.hpp"
#include "cli/request.hpp"
#include "planner/fail.hpp"
#include "planner/names.hpp"

namespace wefft::cli {
namespace {

NpyHeader header_of_result(const FileProblem& request, const Layout& layout, NpyType source_type) {
  Extents shape = layout.global_shape();
  if (request.has_batch_axis || layout.batch() != 1) shape.insert(shape.begin(), layout.batch());
  const bool keeps_type = request.problem.element_bytes != 0;
  return make_npy_header(keeps_type ? source_type : NpyType::of({layout.precision(), layout.is_complex()}), shape);
}

// Row by row, the order of the sphere's modes in the other files.
void write_wave_vectors(const Job& job, const std::string& path, const std::vector<Layout>& layouts) {
  const NpyHeader header = make_npy_header({'i', sizeof(int)}, {layouts.front().global_shape().front(), 3});
  OutputFile output(job, path, header.file_bytes());
  job.together([&] {
    if (job.is_first()) write_npy_header(output.file(), header);
    for (const Layout& layout : layouts) {
      const std::vector<WaveVector> list = layout.wave_vectors();
      output.file().write_at(header.data_offset + layout.box().lower.front() * Index{sizeof(WaveVector)},
                             std::as_bytes(std::span(list)));
    }
  });
  output.commit();
}

// The output may replace a file that is read, but a side result must not replace any other.
void require_own_files(const CommandLine& line, const BoundPorts& ports) {
  const auto identity = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  std::set taken{identity(line.input), identity(line.output)};
  for (const std::string& path : ports.files(false)) taken.insert(identity(path));
  std::vector<std::string> side_results = ports.files(true);
  if (line.wave_vector_file) side_results.push_back(*line.wave_vector_file);
  for (const std::string& path : side_results) {
    if (!taken.insert(identity(path)).second)
      fail<BadRequest>("'{}' is named for two things, and one would replace the other; choose another file", path);
  }
}

}  // namespace

void run_command(const CommandLine& line, const Job& job) {
  const Direction direction = requested_direction(line);
  const File input = job.together([&] { return open_npy(line.input); });
  const NpyHeader source = job.together([&] { return read_npy_header(input); });
  const FileProblem request = job.together([&] { return problem_for(line, source, job); });
  HostTransform transform(job, line, request.problem);
  job.together([&] {
    if (line.wave_vector_file && (!request.problem.sphere || transform.spectrum_layouts().empty())) {
      throw BadRequest("--wave-vectors lists a sphere's modes, and neither file is a sphere; leave it out");
    }
  });
  BoundPorts ports = job.together([&] { return BoundPorts(transform.context(), transform.plan(), line.bindings); });
  job.together([&] { require_own_files(line, ports); });
  // Sums are written after the output, which a failure must leave as it was.
  for (const std::string& path : ports.files(true)) const OutputFile trial(job, path, 1);

  const NpyHeader target = header_of_result(request, transform.target_layout(direction), source.type);
  OutputFile output(job, line.output, target.file_bytes());
  job.together([&] {
    if (job.is_first()) write_npy_header(output.file(), target);
  });
  transform.execute(
      direction, [&](HostBlock& block) { read_block(input, source, block, request.problem.element_bytes != 0); },
      [&](const HostBlock& block) { write_block(output.file(), target, block, job.size() == 1); }, ports.bindings());
  if (line.wave_vector_file) write_wave_vectors(job, *line.wave_vector_file, transform.spectrum_layouts());
  output.commit();
  const std::string sums = ports.report(job);
  const std::string result =
      request.problem.pipeline.empty() ? fmt::format("{} transform", name_of(direction)) : "pipeline's result";
  job.print(fmt::format("{}\nwrote the {} to {}: {}, shape {}\n{}", transform.describe(), result, line.output,
                        target.type.name(), as_tuple(target.shape), sums));
}

}  // namespace wefft::cli
