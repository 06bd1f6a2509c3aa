#include "codegen/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace wefft {

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  const std::filesystem::path destination = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  if (std::filesystem::exists(destination) && !std::filesystem::is_regular_file(destination)) {
    throw std::system_error(std::make_error_code(std::errc::invalid_argument), path.string() + " is no ordinary file");
  }
  const ScratchFolder scratch(destination.parent_path());
  const std::filesystem::path temporary = scratch.path() / "new";
  write_file(temporary, contents);
  const int descriptor = open(temporary.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
  std::filesystem::rename(temporary, destination);
}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::filesystem::create_directories(parent);
  std::string name = parent / ".wefft-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent.string());
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace wefft
