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

// A mapped file gives SIGBUS where it has been cut short, or where its disk fails.
[[noreturn]] void end_for_lost_page(const FileMapping& mapping) {
  // Several threads may fault at once, and only one reports it.
  static std::atomic_flag is_reported;
  while (is_reported.test_and_set()) ::pause();
  for (std::string_view part : {"wefft: '", mapping.name.c_str(),
                                "' was cut short during the run, or its disk failed; run again once it is whole\n"}) {
    if (::write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  ::_exit(mapping.is_writable ? 1 : 2);
}

void remove_and_end(int signal, siginfo_t* cause, void* /*context*/) {
  remove_unfinished_output();
  if (signal == SIGBUS && cause->si_code == BUS_ADRERR) {
    if (const FileMapping* mapping = mapping_at(cause->si_addr)) end_for_lost_page(*mapping);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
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
  OutputFile output(alone, path, std::ssize(text));
  output.file().write_at(0, std::as_bytes(std::span(text)));
  output.commit();
}

void require_writable_output(const std::string& path) {
  const Job alone;
  const OutputFile trial(alone, path, 1);
}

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

void remove_unfinished_output() { OutputFile::Cleanup::remove_all(); }

std::atomic<const OutputFile::Cleanup*> OutputFile::Cleanup::latest = nullptr;

void OutputFile::Cleanup::remove_all() {
  for (const Cleanup* cleanup = latest; cleanup != nullptr; cleanup = cleanup->earlier_)
    ::unlink(cleanup->path_.c_str());
}

OutputFile::Cleanup::Cleanup(std::string path) : path_(std::move(path)), earlier_(latest) {
  latest = this;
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

OutputFile::Cleanup::~Cleanup() {
  ::unlink(path_.c_str());
  latest = earlier_;
}

OutputFile::OutputFile(const Job& job, const std::string& path, Index bytes)
    : job_(job),
      destination_(job.on_first_process([&] { return checked_destination(path); })),
      temporary_(job.broadcast(temporary_beside(destination_))) {
  job.on_first_process([&] {
    file_.emplace(temporary_.path(), O_RDWR | O_CREAT | O_EXCL, path);
    if (fs::exists(destination_)) {
      std::error_code unsupported;  // Some file systems have no permissions.
      fs::permissions(temporary_.path(), fs::status(destination_).permissions(), unsupported);
    }
    file_->reserve(bytes);
  });
  job.together([&] {
    if (job.is_first()) return;
    try {
      file_.emplace(temporary_.path(), O_WRONLY, path);
    } catch (const BadRequest& error) {
      fail<BadRequest>("{}; its folder must be on a file system that all ranks share", error.what());
    }
  });
}

void OutputFile::commit() {
  job_.together([&] { file_->sync(); });
  job_.on_first_process([&] {
    if (::rename(temporary_.path().c_str(), destination_.c_str()) != 0) fail_on_file("write", file_->name(), errno);
  });
}

}  // namespace wefft::cli
