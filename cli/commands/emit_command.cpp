#include <filesystem>
#include <map>

#include "cli/commands/commands.hpp"
#include "cli/job/output_file.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "codegen/embedded_headers.hpp"
#include "codegen/kernel_source.hpp"
#include "planner/verify/verifier.hpp"

namespace wefft::cli {
namespace {

// Returns each kernel's source by its file name. Different kernels with one entry point are numbered. Every rank runs
// the same kernels, so rank 0 stands for all.
std::map<std::string, std::string> kernels_of(const Blueprint& blueprint) {
  std::map<std::string, std::string> kernels;
  for (Direction direction : directions_of(blueprint.problem)) {
    const Program program = make_program(blueprint, direction, 0);
    verify(program);
    for (const Step& step : program.steps) {
      const KernelSource source = generate_kernel(step);
      if (source.text.empty()) continue;
      std::string name = source.name;
      for (int twin = 2; kernels.emplace(name, source.text).first->second != source.text; ++twin) {
        name = fmt::format("{}.{}", source.name, twin);
      }
    }
  }
  return kernels;
}

// Returns what to tell the user.
std::string emit(const CommandLine& line, const Blueprint& blueprint) {
  if (line.output.empty()) throw BadRequest("--output is empty; name a folder, or '.' for this one");
  refuse_standard_output(line.output);
  const std::filesystem::path folder = line.output;
  std::map<std::filesystem::path, std::string> texts;
  for (const EmbeddedHeader& header : embedded_headers()) texts[folder / header.name] = header.text;
  std::string paths;
  for (const auto& [name, text] : kernels_of(blueprint)) {
    const std::string path = folder / (name + ".cu");
    texts[path] = text;
    paths += path + '\n';
  }
  std::vector<NamedFile> outputs;
  for (const auto& entry : texts) outputs.push_back({"the source", entry.first});
  require_own_outputs(line, outputs);
  for (const auto& [path, text] : texts) {
    std::error_code error;
    std::filesystem::create_directories(destination_of(path.parent_path()), error);
    if (error) fail_on_file("make the folder", path.parent_path(), error.value());
    write_output(path, text);
  }
  if (paths.empty()) return "This plan has no generated kernels: the FFT library does all of it.\n";
  return paths;
}

}  // namespace

void emit_command(const CommandLine& line, const Job& job) {
  job.print(job.on_first_process([&] { return emit(line, requested_blueprint(line, job)); }));
}

}  // namespace wefft::cli
