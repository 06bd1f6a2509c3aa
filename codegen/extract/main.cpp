// wefft-extract stands before the compiler, as a launcher. So it sees each compilation's real flags, runs exactly when
// the source is compiled, and leaves the build's dependencies and compile_commands.json as they are.
#include <llvm/Support/raw_ostream.h>

#include <fstream>

#include "codegen/extract/compile_command.hpp"
#include "codegen/extract/extraction.hpp"
#include "codegen/extract/wrapper.hpp"

namespace wefft::extract {
namespace {

constexpr int kFailure = 1;
constexpr int kBadRequest = 2;

constexpr const char* kUsage =
    R"(usage: wefft-extract [OPTION...] --system=DIR... -- COMPILER FLAG... -o OBJECT -c SOURCE

Runs the compiler. If the flags have -DWEFFT_HAS_OPERATORS, it first extracts the source's operators into
OBJECT.operators.cpp, which includes the source and is compiled in its place. CMake's wefft_add_operators sets this up.

  --root=DIR    messages from a kernel name files relative to this folder
  --stamp=FILE  a header to include as well, so that the object depends on it
  --system=DIR  a folder of the compiler's own include path; give all, in order
)";

struct Options {
  std::filesystem::path root = std::filesystem::current_path();
  std::vector<std::string> system_folders;
  std::vector<std::string> stamps;
};

int fail(int status, const std::string& message) {
  llvm::errs() << "wefft-extract: " << message << '\n';
  return status;
}

int extract_and_compile(const Options& options, const CompileCommand& command) {
  const std::string object = command.value_of("-o");
  if (object.empty() || command.value_of("-c").empty() || options.system_folders.empty()) {
    return fail(kBadRequest, std::string("it needs --system=DIR, -o OBJECT and -c SOURCE\n") + kUsage);
  }
  const std::string source = std::filesystem::absolute(command.value_of("-c"));
  std::vector<std::string> included = options.stamps;
  included.push_back(source);
  for (const std::string& file : included) {
    if (file.find_first_of("\"\n") == std::string::npos) continue;
    return fail(kBadRequest, "#include cannot name " + file + ", which has a quote or a line break; rename it");
  }
  const auto definitions = extract_operators(command.for_clang(options.system_folders), options.root);
  if (!definitions) return kFailure;
  if (definitions->empty()) return command.run();

  const std::string wrapper = object + ".operators.cpp";
  std::ofstream file(wrapper);
  file << wrapper_source(included, *definitions);
  file.close();
  // The wrapper gets the source's time. The compiler lists it as an input, so a newer time would repeat the build step.
  std::error_code error;
  std::filesystem::last_write_time(wrapper, std::filesystem::last_write_time(source, error), error);
  if (!file || error) return fail(kFailure, "cannot write " + wrapper + "; check the folder and the disk's free space");
  return command.run(wrapper);
}

int launch(const std::vector<std::string>& words) {
  Options options;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    const std::string value = word->substr(word->find('=') + 1);
    if (*word == "--help") {
      llvm::outs() << kUsage;
      return 0;
    }
    if (word->starts_with("--root=") && !value.empty()) {
      options.root = std::filesystem::absolute(value).lexically_normal();
    } else if (word->starts_with("--stamp=") && !value.empty()) {
      options.stamps.push_back(std::filesystem::absolute(value));
    } else if (word->starts_with("--system=") && !value.empty()) {
      options.system_folders.push_back(value);
    } else {
      return fail(kBadRequest, "'" + *word + "' is unknown\n" + kUsage);
    }
  }
  if (words.end() - word < 2) return fail(kBadRequest, std::string("there is no compiler after '--'\n") + kUsage);
  const CompileCommand command({word + 1, words.end()});
  return command.has("-DWEFFT_HAS_OPERATORS") ? extract_and_compile(options, command) : command.run();
}

}  // namespace
}  // namespace wefft::extract

int main(int argc, char** argv) { return wefft::extract::launch({argv + 1, argv + argc}); }
