// A file that the processes of a team write together, and that appears complete or not at all.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/files/file.hpp"
#include "runtime/team/team.hpp"

namespace wefft {

/// All but the accessors and the destructor are collective. Only one process may write into each page of the file;
/// `write_blocks` sees to that.
class PendingFile {
 public:
  /// Checks the first process's `path`, and chooses a temporary name beside it. It makes no file yet.
  PendingFile(Team& team, const std::string& path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  /// Every process removes the temporary file, so it goes even if the process that made it is killed.
  ~PendingFile();

  /// Both make the file, and write `head` at its start. This one first takes the disk space for all its `bytes`.
  const File& create_reserved(Index bytes, std::string_view head);
  /// If the process is alone and the file system allows it, this file has no name until `publish`. Then not even a
  /// kill leaves it behind.
  const File& create(std::string_view head);

  void sync() const;
  /// Replaces whatever was at the path. Call `sync` first.
  void publish() const;

  const std::string& temporary() const { return temporary_; }

 private:
  const File& open_on_all(Index reserved_bytes, std::string_view head);

  Team& team_;
  std::string path_;
  /// Only the first process knows the destination.
  std::filesystem::path destination_;
  std::string temporary_;
  std::optional<File> file_;
  bool has_name_ = true;
};

/// Resolves the path's links, so that a rename replaces the file and not a link to it. Throws `BadRequest`.
std::filesystem::path destination_of(const std::string& path);

/// Makes a file of `bytes` in the folder of `path`. It has no name, so it disappears with its last mapping.
File scratch_file_beside(const std::string& path, Index bytes);

}  // namespace wefft
