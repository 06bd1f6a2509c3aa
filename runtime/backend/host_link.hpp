// What streaming needs of a GPU and of pinned memory. The CPU back end has twins.
#pragma once

#include <cstddef>
#include <memory>

#include "runtime/memory/strided_copy.hpp"
#include "wefft/context.hpp"

namespace wefft {

/// A queue of one rank. One thread at a time uses it.
class Link {
 public:
  static constexpr int kMarks = 2;

  virtual ~Link() = default;

  virtual Stream stream() const = 0;
  /// Between any memory that is pinned or on a GPU. It may return before the copy is done.
  virtual void copy(const StridedCopy& copy) = 0;
  /// Memory of the host that it can copy. It keeps that for the next call.
  virtual std::byte* staging(std::size_t bytes) = 0;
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

/// It asks through `gpu`, so as to start no other.
bool is_pinned(const void* memory, int gpu);
/// For all GPUs. It does nothing without one, or if the driver refuses.
void try_to_pin(void* memory, std::size_t bytes);
void unpin(void* memory);

}  // namespace wefft
