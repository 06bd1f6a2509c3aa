// A file that a job writes together, and that appears complete or not at all.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>

#include "cli/job/file.hpp"
#include "cli/job/job.hpp"

namespace wefft::cli {

/// Only one process may write into each page, as `write_block` sees to. Until `commit` it has a temporary name, which
/// is removed on an error or an interrupt. Files end in the reverse of the order in which they were made.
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
  /// Known only to the first process.
  std::filesystem::path destination_;
  /// Every process has one, so the file goes even if its maker is killed outright.
  Cleanup temporary_;
  std::optional<File> file_;
};

/// The path without links, so that a rename replaces the file and not a link to it. Throws `BadRequest`.
std::filesystem::path destination_of(const std::string& path);

/// Has `bytes` reserved beside `path`, and no name, so it goes with its last mapping.
File scratch_file_beside(const std::string& path, Index bytes);

/// For a process that ends without running destructors.
void remove_unfinished_output();

}  // namespace wefft::cli
