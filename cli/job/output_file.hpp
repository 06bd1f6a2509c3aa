// A file that a job writes together, and that appears complete or not at all.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>

#include "cli/job/file.hpp"
#include "cli/job/job.hpp"

namespace wefft::cli {

/// Only one process may write into each page; `write_block` sees to that. Until `commit` the file has a temporary name,
/// which an error or an interrupt removes. Destroy these objects in the reverse of the order in which they were made.
class OutputFile {
 public:
  /// Reserves `bytes`. Collective.
  OutputFile(const Job& job, const std::string& path, Index bytes);

  const File& file() const { return *file_; }

  /// Replaces whatever was at the path, once every process has synced. Collective.
  void commit();

 private:
  friend void remove_unfinished_output();

  /// Removes a path when it is destroyed, or when a signal ends the process.
  class Cleanup {
   public:
    explicit Cleanup(std::string path);
    Cleanup(const Cleanup&) = delete;
    Cleanup& operator=(const Cleanup&) = delete;
    ~Cleanup();

    const std::string& path() const { return path_; }
    static void remove_all();

   private:
    static std::atomic<const Cleanup*> latest;

    std::string path_;
    const Cleanup* earlier_;
  };

  const Job& job_;
  /// Only the first process knows the destination.
  std::filesystem::path destination_;
  /// Every process removes the temporary file, so it goes even if the process that made it is killed.
  Cleanup temporary_;
  std::optional<File> file_;
};

/// Writes a whole file from this process alone.
void write_output(const std::string& path, std::string_view text);
/// Throws unless `write_output` could write there. It keeps nothing open, so a later kill leaves no temporary file.
void require_writable_output(const std::string& path);

/// Resolves the path's links, so that a rename replaces the file and not a link to it. Throws `BadRequest`.
std::filesystem::path destination_of(const std::string& path);

/// Makes a file of `bytes` in the folder of `path`. It has no name, so it disappears with its last mapping.
File scratch_file_beside(const std::string& path, Index bytes);

/// Removes all temporary files, for a process that ends without running destructors.
void remove_unfinished_output();

}  // namespace wefft::cli
