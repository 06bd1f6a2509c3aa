#include "codegen/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "planner/base/fail.hpp"
#include "planner/base/json_text.hpp"

namespace wefft {

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

void read_up_to(std::ifstream& stream, std::size_t size, std::string& bytes, std::string_view name) {
  // It is read in pieces, since `size` may be far more than the file has.
  constexpr std::size_t kPiece = std::size_t{1} << 16;
  while (stream && bytes.size() < size) {
    const std::size_t known = bytes.size();
    bytes.resize(std::min(size, known + kPiece));
    stream.read(bytes.data() + known, static_cast<std::streamsize>(bytes.size() - known));
    bytes.resize(known + stream.gcount());
  }
  if (!stream.is_open() || stream.bad()) fail<BadRequest>("cannot read {}: {}", name, std::strerror(errno));
}

std::string read_json_file(const std::filesystem::path& path) {
  const std::string name = fmt::format("'{}'", path.string());
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  read_up_to(stream, kMostJsonBytes + 1, text, name);
  return text;
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

std::filesystem::path without_links(const std::filesystem::path& path) {
  constexpr int kMostLinks = 40;  // as in Linux
  std::filesystem::path place = std::filesystem::absolute(path);
  for (int links = 0; links <= kMostLinks; ++links) {
    // This stops following links at the first part that leads nowhere.
    std::filesystem::path known = std::filesystem::weakly_canonical(place);
    bool has_link = false;
    place.clear();
    for (const std::filesystem::path& part : known) {
      place /= part;
      if (has_link || !std::filesystem::is_symlink(place)) continue;
      place = place.parent_path() / std::filesystem::read_symlink(place);
      has_link = true;
    }
    if (!has_link) return known;
  }
  throw std::system_error(ELOOP, std::generic_category(), path.string());
}

std::error_code sync_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {errno, std::generic_category()};
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  return {error, std::generic_category()};
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  const std::filesystem::path destination = without_links(path);
  if (std::filesystem::exists(destination) && !std::filesystem::is_regular_file(destination)) {
    throw std::system_error(std::make_error_code(std::errc::invalid_argument), path.string() + " is no ordinary file");
  }
  const ScratchFolder scratch(destination.parent_path());
  const std::filesystem::path temporary = scratch.path() / "new";
  write_file(temporary, contents);
  if (const std::error_code error = sync_to_disk(temporary))
    throw std::system_error(error, "cannot write " + path.string());
  std::filesystem::rename(temporary, destination);
  sync_to_disk(destination.parent_path());  // the old file is already gone, so a failure is no error
}

std::filesystem::path folder_from_environment(std::initializer_list<std::pair<const char*, const char*>> places) {
  for (const auto& [variable, below] : places) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::filesystem::path(value) / below;
  }
  return {};
}

std::filesystem::path temporary_folder() {
  const char* named = std::getenv("TMPDIR");
  std::filesystem::path folder = named != nullptr && *named != '\0' ? named : "/tmp";
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored)) {
    fail<DeviceError>("there is no folder '{}' for temporary files; make it, or set TMPDIR to another",
                      folder.string());
  }
  return folder;
}

MemoryFile::MemoryFile() : descriptor_(memfd_create("wefft", MFD_CLOEXEC)) {
  if (descriptor_ < 0) fail<DeviceError>("cannot make a file in memory: {}", std::strerror(errno));
}

MemoryFile::~MemoryFile() { close(descriptor_); }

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
