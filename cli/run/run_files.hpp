// The files that one run writes, which appear together once all are complete.
#pragma once

#include <list>
#include <string>

#include "cli/job/output_file.hpp"
#include "cli/npy/npy_header.hpp"

namespace wefft::cli {

class RunFiles {
 public:
  explicit RunFiles(const Job& job) : job_(job) {}
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;
  ~RunFiles();

  /// Reserves the whole file and writes its header. Collective.
  const File& add(const std::string& path, const NpyHeader& header);
  /// Gives the files their names. The first that was added comes last, since it may replace the input. Collective.
  void commit();

 private:
  const Job& job_;
  /// The latest file comes first.
  std::list<OutputFile> files_;
};

}  // namespace wefft::cli
