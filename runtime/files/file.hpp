// An open file, whose errors name it.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "planner/base/geometry.hpp"

namespace wefft {

/// Throws "cannot <action> '<path>': <reason>", as a `BadRequest` if the path is at fault and not the machine.
[[noreturn]] void fail_on_file(std::string_view action, const std::string& path, int error_number);

class File {
 public:
  static File for_reading(const std::string& path);
  /// Makes a file in the folder that disappears with this process, unless it gets a name. NFS and some other file
  /// systems have no such files, and give nothing.
  static std::optional<File> without_name(const std::string& folder, std::string name);
  /// Opens `path` with the flags of open(2). Messages call it `name`.
  File(const std::string& path, int flags, std::string name);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }
  /// The size that the file had when it was opened.
  Index size() const { return opened_.st_size; }
  /// Throws `BadRequest` if it has been written to since it was opened.
  void require_unchanged() const;

  void read_at(Index offset, std::span<std::byte> bytes) const;
  void write_at(Index offset, std::span<const std::byte> bytes) const;

  /// Takes the disk space now, so that no later write can run out of it.
  void reserve(Index bytes) const;
  void sync() const;
  /// Gives a file from `without_name` its name.
  void link_at(const std::string& path) const;

 private:
  File(int descriptor, std::string name);
  struct stat status() const;

  int descriptor_;
  std::string name_;
  struct stat opened_ {};
};

}  // namespace wefft
