#include "runtime/files/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "codegen/files.hpp"
#include "planner/base/fail.hpp"

namespace wefft {
namespace {

namespace fs = std::filesystem;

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

fs::path destination_of(const std::string& path) {
  if (path.empty()) throw BadRequest("the name of the file to write is empty");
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

PendingFile::PendingFile(Team& team, const std::string& path) : team_(team), path_(path) {
  temporary_ = team.text_from(0, [&] {
    destination_ = checked_destination(path);
    return temporary_beside(destination_);
  });
}

PendingFile::~PendingFile() {
  // NFS keeps an open file under another name when it is removed.
  file_.reset();
  ::unlink(temporary_.c_str());
}

const File& PendingFile::create_reserved(Index bytes, std::string_view head) { return open_on_all(bytes, head); }

const File& PendingFile::create(std::string_view head) {
  if (team_.size() > 1) return open_on_all(0, head);
  if (std::optional<File> unnamed = File::without_name(destination_.parent_path(), path_)) {
    file_.emplace(std::move(*unnamed));
    has_name_ = false;
  }
  return open_on_all(0, head);
}

const File& PendingFile::open_on_all(Index reserved_bytes, std::string_view head) {
  team_.together([&] {
    if (team_.rank() != 0) return;
    const File& file = file_ ? *file_ : file_.emplace(temporary_, O_RDWR | O_CREAT | O_EXCL, path_);
    // Some file systems have no permissions, so a failure to keep them is no error.
    if (struct stat old{}; ::stat(destination_.c_str(), &old) == 0) ::fchmod(file.descriptor(), old.st_mode & ALLPERMS);
    if (reserved_bytes > 0) file.reserve(reserved_bytes);
    file.write_at(0, std::as_bytes(std::span(head)));
  });
  team_.together([&] {
    try {
      if (team_.rank() != 0) file_.emplace(temporary_, O_WRONLY, path_);
    } catch (const BadRequest& error) {
      fail<BadRequest>("{}; its folder must be on a file system that all ranks share", error.what());
    }
  });
  return file_.value();
}

void PendingFile::sync() const {
  team_.together([&] { file_.value().sync(); });
}

void PendingFile::publish() const {
  team_.together([&] {
    if (team_.rank() != 0) return;
    // A link cannot replace a file, so a file without a name takes the temporary one first.
    if (!has_name_) file_.value().link_at(temporary_);
    if (::rename(temporary_.c_str(), destination_.c_str()) != 0) fail_on_file("write", path_, errno);
    // A rename outlasts a crash only once its folder is synced. The old file is already gone, so a failure is no error.
    sync_to_disk(destination_.parent_path());
  });
}

}  // namespace wefft
