// The headers of .npy files. One that is accepted describes an array that lies within its file.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/files/npy_header.hpp"
#include "tests/fuzz/fuzzer.hpp"

void wefft::fuzz::try_input(std::string_view bytes) {
  static const int kInMemory = ::memfd_create("fuzzed.npy", 0);
  require(::ftruncate(kInMemory, 0) == 0);
  const std::string path = "/proc/self/fd/" + std::to_string(kInMemory);
  File(path, O_WRONLY, path).write_at(0, std::as_bytes(std::span(bytes)));
  unless_refused([&] {
    const NpyHeader header = read_npy_header(File::for_reading(path));
    require(header.data_offset > 0 && header.data_offset <= header.file_bytes());
    require(header.file_bytes() <= std::ssize(bytes));
  });
}
