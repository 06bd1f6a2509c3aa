#include "cli/run/run_files.hpp"

namespace wefft::cli {

// An `OutputFile` must be destroyed before those that were made earlier.
RunFiles::~RunFiles() {
  while (!files_.empty()) files_.pop_front();
}

const File& RunFiles::add(const std::string& path, const NpyHeader& header) {
  const File& file = files_.emplace_front(job_, path, header.file_bytes()).file();
  job_.on_first_process([&] { write_npy_header(file, header); });
  return file;
}

void RunFiles::commit() {
  job_.together([&] {
    for (const OutputFile& output : files_) output.file().sync();
  });
  for (OutputFile& output : files_) output.commit();
}

}  // namespace wefft::cli
