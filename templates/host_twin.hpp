// The names of device.cuh for the host's compiler. Blocks run one at a time, in any order.
#pragma once

#include "templates/host_thread.hpp"

#define WEFFT_DEVICE inline
#define WEFFT_CONSTANT constexpr
#define WEFFT_UNROLL
#define WEFFT_UNROLL_BY(times)

#define WEFFT_KERNEL(name, Kernel, threads, resident_blocks)                                       \
  extern "C" __attribute__((visibility("default"))) void name(const void* arguments,               \
                                                              wefft::device::HostThread* thread) { \
    Kernel::run(*static_cast<const Kernel::Arguments*>(arguments), {thread, thread->block});       \
  }

namespace wefft::device {

struct Thread {
  HostThread* self;
  unsigned block_number;

  unsigned index() const { return self->index; }
  unsigned block() const { return block_number; }
  unsigned blocks() const { return self->blocks; }
  void barrier() const { self->barrier(self); }

  template <class T>
  T* shared() const {
    return static_cast<T*>(self->shared);
  }
};

template <class To, class From>
To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// At 1.5 * 2^52 doubles are whole numbers, so the sum rounds.
inline int round_to_int(double value) { return static_cast<int>(value + 0x1.8p52 - 0x1.8p52); }

template <Reuse = Reuse::unknown, class T>
T load(const T* from) {
  return *from;
}

template <Reuse = Reuse::unknown, class T>
void store(T* to, const T& value) {
  *to = value;
}

template <class T>
T load_constant(const T* from) {
  return *from;
}

inline void prefetch(const void* /*address*/) {}

inline unsigned count_up(unsigned* counter, unsigned last) {
  const unsigned before = *counter;
  *counter = before >= last ? 0 : before + 1;
  return before;
}
inline void count_up_after_stores(unsigned* counter, unsigned last) { count_up(counter, last); }

inline bool arrives_last(unsigned* counter, unsigned all) {
  count_up(counter, all - 1);
  return *counter == 0;
}

inline unsigned read_count(const unsigned* counter) { return *counter; }

// Every block that has started is done, so a wait that is not over would be for another, and could hang a GPU.
inline void wait_for_count(const unsigned* counter, unsigned least) {
  if (*counter < least) __builtin_trap();
}

// NaNs, so that a read of discarded data shows.
inline void discard_line(const void* line) { __builtin_memset(const_cast<void*>(line), 0xff, kL2LineBytes); }

}  // namespace wefft::device
