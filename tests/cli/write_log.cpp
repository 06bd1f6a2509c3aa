// Preloaded into a job, this appends "process offset bytes" to the file $WRITE_LOG for each write to an output file.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" __attribute__((visibility("default"))) ssize_t pwrite(int file, const void* bytes, size_t size,
                                                                 off_t offset) {
  char link[64];
  char path[4096] = {};
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  const ssize_t done = syscall(SYS_pwrite64, file, bytes, size, offset);
  if (done > 0 && readlink(link, path, sizeof path - 1) > 0 && std::strstr(path, ".tmp") != nullptr) {
    const int log = open(std::getenv("WRITE_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(log, "%d %ld %zd\n", getpid(), offset, done);
    close(log);
  }
  return done;
}
