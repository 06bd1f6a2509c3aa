#include "cli/job/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <random>

#include "codegen/files.hpp"
#include "planner/base/fail.hpp"

namespace wefft::cli {
namespace {

namespace fs = std::filesystem;

void remove_and_end(int signal, siginfo_t* cause, void* /*context*/) {
  OutputFiles::remove_unfinished();
  if (signal == SIGBUS && cause->si_code == BUS_ADRERR) exit_if_in_mapped_file(cause->si_addr);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_outputs_on_signals() {
  struct sigaction action {};
  action.sa_sigaction = remove_and_end;
  action.sa_flags = SA_SIGINFO;
  // These are the signals that terminals, schedulers and mapped files send.
  for (int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE, SIGBUS}) {
    struct sigaction earlier {};
    ::sigaction(signal, &action, &earlier);
    if (earlier.sa_handler == SIG_IGN) std::signal(signal, SIG_IGN);  // An ignored signal stays so, as under nohup.
  }
}

fs::path checked_destination(const std::string& path) {
  fs::path destination = destination_of(path);
  if (!fs::exists(destination)) return destination;
  if (!fs::is_regular_file(destination)) {
    fail<BadRequest>("cannot write '{}': it is a folder, a pipe or a device; name an ordinary file", path);
  }
  if (::access(destination.c_str(), W_OK) != 0) fail_on_file("write", path, errno);
  return destination;
}

// The name is random, so a process that finds it has the very file that the first one made.
std::string temporary_beside(const fs::path& destination) {
  std::random_device random;
  return destination.parent_path() / fmt::format(".wefft-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

void write_output(const std::string& path, std::string_view text) {
  const Job alone;
  OutputFiles files(alone);
  files.add(path, std::ssize(text), text);
  files.commit();
}

void require_writable_output(const std::string& path) { OutputFiles(Job()).add(path, 1); }

fs::path destination_of(const std::string& path) {
  if (path.empty()) throw BadRequest("the output's name is empty; name a file");
  try {
    return without_links(path);
  } catch (const std::system_error& error) {
    fail_on_file("write", path, error.code().value());
  }
}

File scratch_file_beside(const std::string& path, Index bytes) {
  const std::string temporary = temporary_beside(checked_destination(path));
  File file(temporary, O_RDWR | O_CREAT | O_EXCL, "scratch beside " + path);
  ::unlink(temporary.c_str());
  file.reserve(bytes);
  return file;
}

void OutputFiles::remove_unfinished() {
  for (const Output* output = latest; output != nullptr; output = output->earlier) ::unlink(output->temporary.c_str());
}

OutputFiles::~OutputFiles() {
  for (const Output& output : outputs_) {
    ::unlink(output.temporary.c_str());
    latest = output.earlier;
  }
}

const File& OutputFiles::add(const std::string& path, Index bytes, std::string_view head) {
  const fs::path destination = job_.on_first_process([&] { return checked_destination(path); });
  Output& output =
      outputs_.emplace_front(Output{destination, job_.broadcast(temporary_beside(destination)), latest, {}});
  latest = &output;
  remove_outputs_on_signals();
  job_.on_first_process([&] {
    const File& file = output.file.emplace(output.temporary, O_RDWR | O_CREAT | O_EXCL, path);
    if (fs::exists(destination)) {
      std::error_code unsupported;  // Some file systems have no permissions.
      fs::permissions(output.temporary, fs::status(destination).permissions(), unsupported);
    }
    file.reserve(bytes);
    file.write_at(0, std::as_bytes(std::span(head)));
  });
  job_.together([&] {
    try {
      if (!job_.is_first()) output.file.emplace(output.temporary, O_WRONLY, path);
    } catch (const BadRequest& error) {
      fail<BadRequest>("{}; its folder must be on a file system that all ranks share", error.what());
    }
  });
  return output.file.value();
}

void OutputFiles::commit() {
  job_.together([&] {
    for (const Output& output : outputs_) output.file.value().sync();
  });
  job_.on_first_process([&] {
    for (const Output& output : outputs_) {
      if (::rename(output.temporary.c_str(), output.destination.c_str()) != 0)
        fail_on_file("write", output.file.value().name(), errno);
    }
  });
}

}  // namespace wefft::cli
