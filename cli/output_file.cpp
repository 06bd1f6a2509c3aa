#include "cli/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <random>

#include "planner/fail.hpp"

namespace wefft::cli {
namespace {

namespace fs = std::filesystem;

void remove_and_end(int signal) {
  remove_unfinished_output();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Follows links, so that the rename replaces the file and not a link to it.
fs::path checked_destination(const std::string& path) {
  if (path.empty()) throw BadRequest("the output's name is empty; name a file");
  std::error_code error;
  fs::path destination = fs::weakly_canonical(fs::absolute(path), error);
  if (error) fail_on_file("write", path, error.value());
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
  // Those of terminals and schedulers, and SIGBUS, which a mapped file gives if it is cut short or cannot be read.
  for (int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE, SIGBUS}) {
    if (std::signal(signal, remove_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
}

OutputFile::Cleanup::~Cleanup() {
  ::unlink(path_.c_str());
  latest = earlier_;
}

OutputFile::OutputFile(const Job& job, const std::string& path, Index bytes)
    : job_(job),
      destination_(job.together([&] { return job.is_first() ? checked_destination(path) : fs::path(); })),
      temporary_(job.broadcast(temporary_beside(destination_))) {
  job.together([&] {
    if (!job.is_first()) return;
    file_.emplace(temporary_.path(), O_RDWR | O_CREAT | O_EXCL, path);
    if (fs::exists(destination_)) {
      std::error_code unsupported;  // by some file systems
      fs::permissions(temporary_.path(), fs::status(destination_).permissions(), unsupported);
    }
    file_->reserve(bytes);
    file_->sync();
  });
  job.together([&] {
    if (job.is_first()) return;
    try {
      file_.emplace(temporary_.path(), O_RDWR, path);
    } catch (const BadRequest& error) {
      fail<BadRequest>("{}; its folder must be on a file system that all ranks share", error.what());
    }
  });
}

void OutputFile::commit() {
  job_.together([&] { file_->sync(); });
  job_.together([&] {
    if (job_.is_first() && ::rename(temporary_.path().c_str(), destination_.c_str()) != 0) {
      fail_on_file("write", file_->name(), errno);
    }
  });
}

}  // namespace wefft::cli
