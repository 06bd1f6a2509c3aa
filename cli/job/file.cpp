#include "cli/job/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <list>
#include <system_error>
#include <utility>

#include "planner/problem/names.hpp"

namespace wefft::cli {
namespace {

struct FileMapping {
  std::span<const std::byte> memory;
  std::string name;
  bool is_writable = false;
};

// Only the main thread changes this list, and never while other threads copy from a file.
std::list<FileMapping> file_mappings;

}  // namespace

void exit_if_in_mapped_file(const void* address) {
  for (const auto& [memory, name, is_writable] : file_mappings) {
    if (address < memory.data() || address >= memory.data() + memory.size()) continue;
    // Several threads may fault at once, and only one reports it.
    static std::atomic_flag is_reported;
    while (is_reported.test_and_set()) ::pause();
    for (std::string_view part : {"wefft: '", name.c_str(),
                                  "' was cut short during the run, or its disk failed; run again once it is whole\n"}) {
      if (::write(STDERR_FILENO, part.data(), part.size()) < 0) break;
    }
    ::_exit(is_writable ? 1 : 2);
  }
}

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
    if (done < 0) fail_on_file("read", name_, errno);
    if (done == 0) fail<BadRequest>("'{}' is truncated: it has nothing at byte {}", name_, offset);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void File::write_at(Index offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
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

std::shared_ptr<std::byte> File::map(Index bytes, bool writable) const {
  void* memory = ::mmap(nullptr, bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, descriptor_, 0);
  if (memory == MAP_FAILED) fail_on_file("map", name_, errno);
  auto* start = static_cast<std::byte*>(memory);
  file_mappings.push_front({{start, start + bytes}, name_, writable});
  return {start, [bytes, entry = file_mappings.begin()](std::byte* mapped) {
            file_mappings.erase(entry);
            ::munmap(mapped, bytes);
          }};
}

}  // namespace wefft::cli
