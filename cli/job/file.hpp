// An open file, whose errors name it.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "planner/base/geometry.hpp"

namespace wefft::cli {

/// Throws "cannot <action> '<path>': <reason>", as a `BadRequest` if the path is at fault and not the machine.
[[noreturn]] void fail_on_file(std::string_view action, const std::string& path, int error_number);

/// A mapped file gives SIGBUS where it has been cut short, or where its disk fails. If `address` is in one, this names
/// the file and ends the process. A signal handler may call it.
void exit_if_in_mapped_file(const void* address);

class File {
 public:
  static File for_reading(const std::string& path);
  /// Opens `path` with the flags of open(2). Messages call it `name`.
  File(const std::string& path, int flags, std::string name);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  /// The size that the file had when it was opened.
  Index size() const { return opened_.st_size; }
  /// Throws `BadRequest` if it has been written to since it was opened.
  void require_unchanged() const;

  void read_at(Index offset, std::span<std::byte> bytes) const;
  void write_at(Index offset, std::span<const std::byte> bytes) const;

  /// Takes the disk space now, so that no later write can run out of it.
  void reserve(Index bytes) const;
  void sync() const;
  /// Maps the first `bytes`. The memory outlives this object, and `sync` covers what is written to it.
  std::shared_ptr<std::byte> map(Index bytes, bool writable) const;

 private:
  struct stat status() const;

  int descriptor_;
  std::string name_;
  struct stat opened_ {};
};

}  // namespace wefft::cli
