// Whole files, and folders that clean up after themselves.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace wefft {

/// Returns an empty string if the file cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Appends to `bytes` until the stream ends or they have that size. Throws `BadRequest`, which calls the file `name`.
void read_up_to(std::ifstream& stream, std::size_t size, std::string& bytes, std::string_view name);

/// Reads a JSON file, which may be a pipe, up to just past the parser's limit on size. Throws `BadRequest`.
std::string read_json_file(const std::filesystem::path& path);

/// Writes the file, and makes the folders above it. Throws `std::system_error`.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// The absolute path that a write would go to, also through a link to a file that is not there yet. Throws
/// `std::system_error`.
std::filesystem::path without_links(const std::filesystem::path& path);

/// Waits until a file, or the list of a folder's files, is on the disk. Returns the error, if any.
std::error_code sync_to_disk(const std::filesystem::path& path);

/// Writes the file so that readers see the old contents or all of the new, even after a crash. It makes the folders
/// above the file, and follows a link. Throws `std::system_error`.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Each place is a variable and a path below its value. Returns the first whose variable is set, or an empty path.
std::filesystem::path folder_from_environment(std::initializer_list<std::pair<const char*, const char*>> places);

/// Returns `$TMPDIR`, or else /tmp. Throws `DeviceError` if that is no folder.
std::filesystem::path temporary_folder();

/// A file with no name, so that nothing is left behind however the process ends.
class MemoryFile {
 public:
  /// Throws `DeviceError`.
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  int descriptor() const { return descriptor_; }
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

/// A new folder with a unique name, removed with all that it holds.
class ScratchFolder {
 public:
  /// Throws `std::system_error`.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace wefft
