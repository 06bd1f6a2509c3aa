#include <filesystem>

#include "cli/commands.hpp"
#include "cli/file_problem.hpp"
#include "cli/host_transform.hpp"
#include "cli/npy_blocks.hpp"
#include "cli/output_file.hpp"
#include "cli/request.hpp"
#include "planner/names.hpp"

namespace wefft::cli {
namespace {

File open_input(const std::string& path) {
  std::error_code left_to_open;
  if (std::filesystem::is_other(path, left_to_open) || std::filesystem::is_directory(path, left_to_open)) {
    fail<BadRequest>("cannot read '{}': it is a folder, a pipe or a device; name an ordinary .npy file", path);
  }
  return File::for_reading(path);
}

NpyHeader header_of_result(const FileProblem& request, const Layout& layout, NpyType source_type) {
  Extents shape = layout.global_shape();
  if (request.has_batch_axis) shape.insert(shape.begin(), request.problem.batch);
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

}  // namespace

void run_command(const CommandLine& line, const Job& job) {
  const Direction direction = requested_direction(line);
  const File input = job.together([&] { return open_input(line.input); });
  const NpyHeader source = job.together([&] { return read_npy_header(input); });
  const FileProblem request = job.together([&] { return problem_for(line, source, job); });
  job.together([&] {
    if (line.wave_vector_file && !request.problem.sphere) {
      throw BadRequest("--wave-vectors lists a sphere's modes, and the problem has none; leave it out");
    }
  });
  HostTransform transform(job, line, request.problem);

  const NpyHeader target = header_of_result(request, transform.target_layout(direction), source.type);
  OutputFile output(job, line.output, target.file_bytes());
  job.together([&] {
    if (job.is_first()) write_npy_header(output.file(), target);
  });
  transform.execute(
      direction, [&](HostBlock& block) { read_block(input, source, block, request.problem.element_bytes != 0); },
      [&](const HostBlock& block) { write_block(output.file(), target, block, job.size() == 1); });
  if (line.wave_vector_file) write_wave_vectors(job, *line.wave_vector_file, transform.output_layouts());
  output.commit();
  job.print(fmt::format("{}\nwrote the {} transform to {}: {}, shape {}\n", transform.describe(), name_of(direction),
                        line.output, target.type.name(), as_tuple(target.shape)));
}

}  // namespace wefft::cli
