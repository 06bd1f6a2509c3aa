#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "build_config.hpp"
#include "codegen/compiler.hpp"
#include "codegen/embedded_headers.hpp"
#include "codegen/files.hpp"
#include "planner/fail.hpp"

namespace wefft {
namespace {

// Runs a command without a shell, with its output in `log`, and returns whether it succeeded.
bool run_command(std::vector<std::string> words, const std::filesystem::path& log) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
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

std::string compiler_program() {
  const char* named = std::getenv("WEFFT_CXX");
  if (named != nullptr && *named != '\0') return named;
  return access(build::kCxxCompiler, X_OK) == 0 ? build::kCxxCompiler : "c++";
}

class HostCompiler : public Compiler {
 public:
  HostCompiler() {
    // Arrays are read as vectors and as pairs, which the aliasing rules would forbid.
    command_ = {compiler_program(),
                "-std=c++20",
                "-O1",
                "-fPIC",
                "-shared",
                "-nostdlib",
                "-fno-exceptions",
                "-fno-strict-aliasing",
                "-fvisibility=hidden",
                fmt::format("-Werror=frame-larger-than={}", kMostLocalBytes),
                "-DWEFFT_HOST_TWIN"};
    if (WEFFT_SANITIZE)
      command_.insert(command_.end(), {"-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  }

  std::string identity() const override {
    utsname host{};
    uname(&host);
    return fmt::format("{} {}", host.machine, fmt::join(command_, " "));
  }

  std::string compile(const KernelSource& source) const override {
    const ScratchFolder scratch(std::filesystem::temp_directory_path());
    const std::filesystem::path& folder = scratch.path();
    for (const EmbeddedHeader& header : embedded_headers()) write_file(folder / header.name, header.text);
    write_file(folder / "kernel.cpp", source.text);
    std::vector<std::string> words = command_;
    words.insert(words.end(), {"-I", folder, folder / "kernel.cpp", "-o", folder / "kernel.so", "-lm"});
    if (!run_command(words, folder / "log")) fail_to_compile(command_[0], source, read_file(folder / "log"));
    return read_file(folder / "kernel.so");
  }

 private:
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Compiler> make_host_compiler() { return std::make_unique<HostCompiler>(); }

}  // namespace wefft
