#include "cli/request/own_outputs.hpp"

#include <filesystem>

#include "cli/job/output_file.hpp"
#include "planner/base/fail.hpp"
#include "runtime/plan/tuning_file.hpp"

namespace wefft::cli {
namespace {

// Every plan reads the tuning folder, though no flag names it. Users may keep other files there too.
bool is_saved_tuning(const std::string& path) {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(TuningFolder::default_path(), no_folder)) {
    std::error_code absent;
    if (entry.path().extension() != ".json" || !std::filesystem::equivalent(entry.path(), path, absent)) continue;
    try {
      return !read_tunings(entry.path()).empty();
    } catch (const BadRequest&) {
      return false;
    }
  }
  return false;
}

}  // namespace

bool is_same_file(const std::string& path, const std::string& other) {
  std::error_code absent;
  if (std::filesystem::exists(path, absent) || std::filesystem::exists(other, absent))
    return std::filesystem::equivalent(path, other, absent);
  return destination_of(path) == destination_of(other);
}

void refuse_standard_output(const std::string& path) {
  if (path == "-") throw BadRequest("an output is '-', and wefft writes no file to standard output; give it a name");
}

void require_own_outputs(const CommandLine& line, const std::vector<NamedFile>& outputs,
                         std::vector<NamedFile> inputs) {
  const auto add = [&](const char* role, const CommandLine::Word& path) {
    if (path) inputs.push_back({role, *path});
  };
  add("the problem file", line.problem_file);
  add("the plan file", line.plan_file);
  add("the machine file", line.machine_file);
  add("the choices", line.choices_file);
  add("the choices to start from", line.start_file);
  add("the tuning sweep file", line.tuning_sweep_file);
  for (const NamedFile& output : outputs) {
    refuse_standard_output(output.path);
    // A merge may add to a tuning file, which it then reads too.
    if (line.merge_files.empty() && is_saved_tuning(output.path)) {
      fail<BadRequest>("{} '{}' would replace a saved tuning; choose another file", output.role, output.path);
    }
    for (const NamedFile& taken : inputs) {
      if (!is_same_file(output.path, taken.path)) continue;
      fail<BadRequest>("{} '{}' would replace {} '{}'; choose another file", output.role, output.path, taken.role,
                       taken.path);
    }
    inputs.push_back(output);
  }
}

}  // namespace wefft::cli
