#include "runtime/memory/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <vector>

#include "planner/base/fail.hpp"

namespace wefft {
namespace {

struct HostHandle {
  pid_t process;
  int descriptor;
  ino_t inode;
  dev_t device;
};

std::shared_ptr<void> closer_of(int descriptor) {
  return {nullptr, [descriptor](void* /*nothing*/) { close(descriptor); }};
}

Memory map(int descriptor, std::size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) fail<DeviceError>("cannot map {} bytes of shared memory: {}", bytes, std::strerror(errno));
  return {static_cast<std::byte*>(address), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

}  // namespace

SharedMemory allocate_shared_on_host(std::size_t bytes) {
  const int descriptor = memfd_create("wefft", MFD_CLOEXEC);
  const std::shared_ptr<void> closer = closer_of(descriptor);
  struct stat status {};
  if (descriptor < 0 || ftruncate(descriptor, static_cast<off_t>(bytes)) != 0 || fstat(descriptor, &status) != 0) {
    fail<DeviceError>("cannot allocate {} bytes of shared memory: {}", bytes, std::strerror(errno));
  }
  const HostHandle handle{getpid(), descriptor, status.st_ino, status.st_dev};
  SharedMemory shared{map(descriptor, bytes), std::string(kHandleBytes, '\0'), closer};
  std::memcpy(shared.handle.data(), &handle, sizeof handle);
  return shared;
}

Memory map_shared_on_host(const std::string& handle) {
  HostHandle wanted{};
  std::memcpy(&wanted, handle.data(), sizeof wanted);
  const std::string path = fmt::format("/proc/{}/fd/{}", wanted.process, wanted.descriptor);
  struct stat status {};
  // In another container the same numbers are those of some other file, which must not even be opened.
  if (stat(path.c_str(), &status) != 0 || status.st_ino != wanted.inode || status.st_dev != wanted.device) {
    fail<DeviceError>(
        "one process cannot see the other in /proc; run the ranks of a node in one container, as one user");
  }
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) fail<DeviceError>("cannot open another rank's shared memory: {}", std::strerror(errno));
  const std::shared_ptr<void> closer = closer_of(descriptor);
  return map(descriptor, status.st_size);
}

void keep_forever(std::shared_ptr<void> object) {
  static std::mutex mutex;
  static auto* const kKept = new std::vector<std::shared_ptr<void>>;
  const std::lock_guard lock(mutex);
  kKept->push_back(std::move(object));
}

}  // namespace wefft
