// The command's output files, which appear complete or not at all, even after a signal.
#pragma once

#include <atomic>
#include <forward_list>
#include <string>

#include "cli/job/job.hpp"
#include "runtime/files/npy_header.hpp"
#include "runtime/files/pending_file.hpp"

namespace wefft::cli {

/// Until `commit` the files have temporary names, which an error or an interrupt removes.
class OutputFiles {
 public:
  explicit OutputFiles(const Job& job) : job_(job) {}
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// Reserves a file of `bytes`, and writes `head` at its start. Collective.
  const File& add(const std::string& path, Index bytes, std::string_view head = {});
  const File& add_npy(const std::string& path, const NpyHeader& header) {
    return add(path, header.file_bytes(), to_bytes(header));
  }
  /// Replaces whatever was at the paths, once every process has synced all files. The first that was added comes last,
  /// since it may replace the input. Collective.
  void commit();

  /// Removes the temporary files of all objects, for a process that ends without running destructors.
  static void remove_unfinished();

 private:
  struct Output {
    Output(Team& team, const std::string& path, const Output* before) : file(team, path), earlier(before) {}

    PendingFile file;
    const Output* earlier;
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

}  // namespace wefft::cli
