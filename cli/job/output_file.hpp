// The files that a job writes together, and that appear complete or not at all.
#pragma once

#include <atomic>
#include <filesystem>
#include <forward_list>
#include <optional>
#include <string>

#include "cli/job/file.hpp"
#include "cli/job/job.hpp"

namespace wefft::cli {

/// Only one process may write into each page; `write_block` sees to that. Until `commit` the files have temporary
/// names, which an error or an interrupt removes.
class OutputFiles {
 public:
  explicit OutputFiles(const Job& job) : job_(job) {}
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// Reserves a file of `bytes`, and writes `head` at its start. Collective.
  const File& add(const std::string& path, Index bytes, std::string_view head = {});
  /// Replaces whatever was at the paths, once every process has synced all files. The first that was added comes last,
  /// since it may replace the input. Collective.
  void commit();

  /// Removes the temporary files of all objects, for a process that ends without running destructors.
  static void remove_unfinished();

 private:
  struct Output {
    /// Only the first process knows the destination.
    std::filesystem::path destination;
    /// Every process removes the temporary file, so it goes even if the process that made it is killed.
    std::string temporary;
    const Output* earlier;
    std::optional<File> file;
  };

  /// A signal handler finds all outputs from the latest. So only the newest of these objects may add or be destroyed.
  static inline std::atomic<const Output*> latest = nullptr;

  const Job& job_;
  /// The latest output comes first.
  std::forward_list<Output> outputs_;
};

/// Writes a whole file from this process alone.
void write_output(const std::string& path, std::string_view text);
/// Throws unless `write_output` could write there. It keeps nothing open, so a later kill leaves no temporary file.
void require_writable_output(const std::string& path);

/// Resolves the path's links, so that a rename replaces the file and not a link to it. Throws `BadRequest`.
std::filesystem::path destination_of(const std::string& path);

/// Makes a file of `bytes` in the folder of `path`. It has no name, so it disappears with its last mapping.
File scratch_file_beside(const std::string& path, Index bytes);

}  // namespace wefft::cli
