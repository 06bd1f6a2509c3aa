// The wefft command.

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"
#include "cli/request/request.hpp"
#include "wefft/language_support.hpp"

namespace wefft::cli {
namespace {

// The Python package starts the command with the folders in which pip has installed NVIDIA's libraries.
void prefer_packaged_libraries() {
  const char* list = std::getenv("_WEFFT_LIBRARY_FOLDERS");
  std::istringstream entries(list == nullptr ? "" : list);
  std::vector<std::filesystem::path> folders;
  for (std::string folder; std::getline(entries, folder, ':');) folders.emplace_back(folder);
  detail::prefer_libraries_in(folders);
}

int report(const Failure& failure) {
  std::fprintf(stderr, "wefft: %s\n", failure.what());
  return failure.status();
}

int run_and_report(CommandLine line, const Job& job) {
  try {
    job.together([&] {
      job.require_all_processes();
      if (!line.usage_error.empty()) throw BadRequest(line.usage_error);
      if (line.command != nullptr && line.machine_file) line.machine = read_machine(*line.machine_file);
    });
    if (line.command == nullptr) {
      job.print(line.help);
    } else {
      if (line.plan_file) line.plan = read_plan(*line.plan_file, job);
      line.command(line, job);
    }
    return 0;
  } catch (const Failure& shared) {
    return job.is_first() ? report(shared) : shared.status();
  } catch (const std::exception& error) {
    // The other processes know nothing of this error, and may be waiting for this process.
    const Failure failure = Failure::from(error);
    if (job.size() > 1) job.abort(failure);
    return report(failure);
  }
}

}  // namespace
}  // namespace wefft::cli

int main(int argc, char** argv) {
  using namespace wefft::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then gives an error, as a full disk does.
  try {
    prefer_packaged_libraries();
    const CommandLine line = parse_command_line(argc, argv);
    return run_and_report(line, Job(line.device, line.timeout));
  } catch (const std::exception& error) {
    return report(Failure::from(error));
  }
}
