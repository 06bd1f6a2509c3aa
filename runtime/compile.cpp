#include "wefft/compile.hpp"

#include "codegen/files.hpp"
#include "codegen/plan_file.hpp"
#include "planner/base/fail.hpp"
#include "planner/problem/choices_json.hpp"

namespace wefft {

void compile_plan(const std::filesystem::path& file, const Problem& problem, const CompileOptions& options) {
  const Choices fixed =
      with_options(parse_choices(options.choices), options.engine, options.transport, options.workspace_limit);
  const std::string bytes =
      to_bytes(compile_plan_file(problem, options.ranks, options.machine, options.architectures, fixed));
  try {
    replace_file(file, bytes);
  } catch (const std::system_error& error) {
    fail<DeviceError>("cannot write {}: {}", plan_file_name(file), error.what());
  }
}

}  // namespace wefft
