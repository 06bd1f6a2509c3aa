// Whole files, and folders that clean up after themselves.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <utility>

namespace wefft {

/// Empty if it cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Reads on to the end, or until `bytes` has that size. Throws `BadRequest`, which calls the file `name`.
void read_up_to(std::ifstream& stream, std::size_t size, std::string& bytes, std::string_view name);

/// The text of a JSON file, which may be a pipe. It stops once the parser is sure to refuse. Throws `BadRequest`.
std::string read_json_file(const std::filesystem::path& path);

/// Makes the folders above it. Throws `std::system_error`.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// The absolute path that a write would go to, also through a link to a file that is not there yet. Throws
/// `std::system_error`.
std::filesystem::path without_links(const std::filesystem::path& path);

/// Readers see the old contents or all of the new, even after a crash. Makes the folders above it, and follows a link.
/// Throws `std::system_error`.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// The environment variable of the first place that has one set, with its path below it. Empty if none is.
std::filesystem::path folder_from_environment(std::initializer_list<std::pair<const char*, const char*>> places);

/// `$TMPDIR`, or the system's. Throws `DeviceError` if it is no folder.
std::filesystem::path temporary_folder();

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
