// What streaming needs of a GPU and of pinned memory.
#pragma once

#include <cstddef>
#include <memory>

#include "runtime/memory/strided_copy.hpp"
#include "wefft/context.hpp"

namespace wefft {

/// A queue of one rank's copies. One thread at a time uses it.
class Link {
 public:
  static constexpr int kMarks = 2;

  virtual ~Link() = default;

  virtual Stream stream() const = 0;
  /// Copies between any memory that is pinned or on a GPU. It may return before the copy is done.
  virtual void copy(const StridedCopy& copy) = 0;
  /// Returns host memory that the link can copy, and keeps it for the next call.
  virtual std::byte* staging(std::size_t bytes) = 0;
  /// Likewise, but on the device. It is null where that is full.
  virtual std::byte* device_staging(std::size_t bytes) = 0;
  /// `wait` returns once all that was queued before the last `set_mark` of that number is done.
  virtual void set_mark(int mark) = 0;
  virtual void wait(int mark) = 0;

  void finish() {
    set_mark(0);
    wait(0);
  }
};

std::unique_ptr<Link> make_gpu_link(int gpu);
std::size_t free_bytes_on(int gpu);

/// This asks through `gpu`, so as to start no other GPU.
bool is_pinned(const void* memory, int gpu);
/// Pins the memory for all GPUs. It does nothing if there is none, or if the driver refuses.
void try_to_pin(void* memory, std::size_t bytes);
void unpin(void* memory);

}  // namespace wefft
