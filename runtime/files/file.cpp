#include "runtime/files/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "planner/problem/names.hpp"

namespace wefft {

void fail_on_file(std::string_view action, const std::string& path, int error_number) {
  constexpr std::array kPathErrors{ENOENT, ENOTDIR, EISDIR, EEXIST, EACCES, EPERM, EROFS, ELOOP, ENAMETOOLONG};
  const auto message = fmt::format("cannot {} '{}': {}", action, path, std::generic_category().message(error_number));
  if (std::find(kPathErrors.begin(), kPathErrors.end(), error_number) != kPathErrors.end()) throw BadRequest(message);
  throw DeviceError(message);
}

File File::for_reading(const std::string& path) { return {path, O_RDONLY, path}; }

File::File(const std::string& path, int flags, std::string name)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)), name_(std::move(name)) {
  if (descriptor_ < 0) fail_on_file(flags == O_RDONLY ? "read" : "write", name_, errno);
  opened_ = status();
}

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) { opened_ = status(); }

std::optional<File> File::without_name(const std::string& folder, std::string name) {
  const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) return {};
  return File(descriptor, std::move(name));
}

void File::link_at(const std::string& path) const {
  const std::string own = fmt::format("/proc/self/fd/{}", descriptor_);
  if (::linkat(AT_FDCWD, own.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
    fail_on_file("write", name_, errno);
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)), opened_(other.opened_) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

struct stat File::status() const {
  struct stat now {};
  if (::fstat(descriptor_, &now) != 0) fail_on_file("read", name_, errno);
  return now;
}

void File::require_unchanged() const {
  const auto version = [](const struct stat& file) {
    return std::array<Index, 3>{file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
  };
  if (version(status()) == version(opened_)) return;
  fail<BadRequest>("'{}' was cut short or changed while it was being read; run again once nothing writes to it", name_);
}

void File::read_at(Index offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = ::pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_on_file("read", name_, errno);
    if (done == 0) fail<BadRequest>("'{}' is truncated: it has nothing at byte {}", name_, offset);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void File::write_at(Index offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_on_file("write", name_, errno);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void File::reserve(Index bytes) const {
  if (const int error = ::posix_fallocate(descriptor_, 0, bytes); error != 0) {
    fail_on_file(fmt::format("reserve {} for", readable_bytes(bytes)), name_, error);
  }
  // Where a file system cannot reserve, glibc writes zeros. Other nodes will write there, so they must leave the cache.
  sync();
  ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail_on_file("write", name_, errno);
}

}  // namespace wefft
