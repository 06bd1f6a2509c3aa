#include "cli/job/mapped_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <list>

namespace wefft::cli {
namespace {

struct FileMapping {
  std::span<const std::byte> memory;
  std::string name;
  bool is_writable = false;
};

// Only the main thread changes this list, and never while other threads copy from a file.
std::list<FileMapping> file_mappings;

}  // namespace

void exit_if_in_mapped_file(const void* address) {
  for (const auto& [memory, name, is_writable] : file_mappings) {
    if (address < memory.data() || address >= memory.data() + memory.size()) continue;
    // Several threads may fault at once, and only one reports it.
    static std::atomic_flag is_reported;
    while (is_reported.test_and_set()) ::pause();
    for (std::string_view part : {"wefft: '", name.c_str(),
                                  "' was cut short during the run, or its disk failed; run again once it is whole\n"}) {
      if (::write(STDERR_FILENO, part.data(), part.size()) < 0) break;
    }
    ::_exit(is_writable ? 1 : 2);
  }
}

Memory map_file(const File& file, Index bytes, bool writable) {
  void* memory =
      ::mmap(nullptr, bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (memory == MAP_FAILED) fail_on_file("map", file.name(), errno);
  auto* start = static_cast<std::byte*>(memory);
  file_mappings.push_front({{start, start + bytes}, file.name(), writable});
  return {start, [bytes, entry = file_mappings.begin()](std::byte* mapped) {
            file_mappings.erase(entry);
            ::munmap(mapped, bytes);
          }};
}

}  // namespace wefft::cli
