#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "build_config.hpp"
#include "codegen/compiler.hpp"
#include "codegen/embedded_headers.hpp"
#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"

namespace wefft {
namespace {

// Runs a command without a shell, and returns whether it succeeded. It inherits `output`.
bool run_command(std::vector<std::string> words, const MemoryFile& input, const MemoryFile& output,
                 const MemoryFile& log) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), output.descriptor());
  posix_spawn_file_actions_adddup2(&actions, log.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail<Unsupported>("the CPU back end cannot run the C++ compiler '{}': {}. Install g++, or name one in WEFFT_CXX",
                      words[0], std::strerror(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

// Writes one translation unit that needs none of wefft's headers on disk.
class UnitWriter {
 public:
  // Only the includes at the head of a kernel are wefft's. Those further down would be the user's.
  void add_kernel(const KernelSource& source, bool is_one_of_several) {
    std::string_view rest = source.text;
    int line = 1;
    const auto is_next = [&](std::string_view start) { return rest.starts_with(start); };
    for (; is_next("//") || is_next("\n") || is_next("#pragma once") || is_next(kInclude); ++line)
      add_header_named_in(take_line(rest));
    const std::string entry = cpu_entry_point(source);
    if (is_one_of_several) text_ += fmt::format("namespace of_{} {{\n", entry);
    text_ += fmt::format("#define {0} {1}\n#line {2} \"{0}.cu\"\n{3}\n#undef {0}\n", source.name, entry, line, rest);
    if (is_one_of_several) text_ += "}\n";
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr std::string_view kInclude = "#include \"";

  static std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
  }

  // Adds the header that the line includes, and returns false if the line is no such include.
  bool add_header_named_in(std::string_view directive) {
    if (!directive.starts_with(kInclude)) return false;
    const std::string_view name = directive.substr(kInclude.size(), directive.rfind('"') - kInclude.size());
    if (!included_.insert(name).second) return true;
    const auto header = std::ranges::find(embedded_headers(), name, &EmbeddedHeader::name);
    if (header == embedded_headers().end()) fail<InternalError>("a kernel includes {}, which is no template", name);
    text_ += fmt::format("#line 1 \"{}\"\n", name);
    std::string_view rest = header->text;
    for (int next = 2; !rest.empty(); ++next) {
      const std::string_view line = take_line(rest);
      if (line == "#pragma once" || add_header_named_in(line)) {
        text_ += fmt::format("#line {} \"{}\"\n", next, name);
      } else {
        (text_ += line) += '\n';
      }
    }
    return true;
  }

  std::string text_;
  std::set<std::string_view> included_;
};

std::string compiler_program() {
  const char* named = std::getenv("WEFFT_CXX");
  if (named != nullptr && *named != '\0') return named;
  return access(build::kCxxCompiler, X_OK) == 0 ? build::kCxxCompiler : "c++";
}

class CpuCompiler : public Compiler {
 public:
  CpuCompiler() {
    // Arrays are read as vectors and as pairs, which the aliasing rules would forbid.
    command_ = {compiler_program(),
                "-std=c++20",
                "-O1",
                "-fPIC",
                "-shared",
                "-nostdlib",
                "-pipe",
                "-fuse-ld=bfd",  // other linkers write beside their output, which has no folder
                "-fno-exceptions",
                "-fno-strict-aliasing",
                "-fvisibility=hidden",
                fmt::format("-Werror=frame-larger-than={}", kMostLocalBytes),
                "-DWEFFT_CPU_TWIN"};
    if (WEFFT_SANITIZE)
      command_.insert(command_.end(), {"-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  }

  std::string identity() const override {
    utsname host{};
    uname(&host);
    const char* twin = std::ranges::find(embedded_headers(), kCpuTwin, &EmbeddedHeader::name)->text;
    return fmt::format("{} {} {}", host.machine, fmt::join(command_, " "), source_key({.name = {}, .text = twin}));
  }

  std::string compile(const KernelSource& source) const override { return compile_joined({source}); }

  // The macros and mistakes of the user's code must not reach other kernels.
  bool can_join(const KernelSource& source) const override { return !source.has_users_code; }

  std::string compile_joined(const std::vector<KernelSource>& sources) const override {
    temporary_folder();  // the compiler keeps its object file there
    UnitWriter unit;
    for (const KernelSource& source : sources) unit.add_kernel(source, sources.size() > 1);
    const MemoryFile input;
    const MemoryFile output;
    const MemoryFile log;
    write_file(input.path(), unit.text());
    std::vector<std::string> words = command_;
    words.insert(words.end(), {"-x", "c++", "-", "-o", output.path(), "-lm"});
    if (run_command(words, input, output, log)) return read_file(output.path());
    if (sources.size() > 1) {
      for (const KernelSource& source : sources) compile(source);  // This names the one that is at fault.
    }
    fail_to_compile(command_[0], sources.front(), read_file(log.path()));
  }

 private:
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Compiler> make_cpu_compiler() { return std::make_unique<CpuCompiler>(); }

std::string cpu_entry_point(const KernelSource& source) { return source.name + "_" + digest(source.text); }

}  // namespace wefft
