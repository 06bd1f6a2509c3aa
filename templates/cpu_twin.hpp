// The names of device.cuh for the CPU back end. Blocks run in any order, and one at a time unless one waits.
#pragma once

#include "templates/cpu_thread.hpp"

#define WEFFT_DEVICE inline
#define WEFFT_CONSTANT constexpr
#define WEFFT_UNROLL
#define WEFFT_UNROLL_BY(times)

#define WEFFT_KERNEL(name, Kernel, threads, resident_blocks, ...)                                            \
  extern "C" __attribute__((visibility("default"))) void name(const void* arguments,                         \
                                                              wefft::device::CpuThread* thread) {            \
    Kernel::run(*static_cast<const Kernel::Arguments*>(arguments), {thread, thread->block, thread->blocks}); \
  }

namespace wefft::device {

struct Thread {
  CpuThread* self;
  unsigned block_number;
  unsigned block_count;

  unsigned index() const { return self->index; }
  unsigned block() const { return block_number; }
  unsigned blocks() const { return block_count; }
  void barrier() const { self->barrier(self); }
  bool any(bool own) const {
    // Votes are numbered, so nothing needs clearing. A thread may be one vote ahead of another.
    const unsigned long long vote = ++self->votes;
    if (own) self->last_yes[vote % 2] = vote;
    barrier();
    return self->last_yes[vote % 2] == vote;
  }
  void warp_barrier() const { barrier(); }
  bool any_in_warp(bool own) const { return any(own); }
  unsigned lanes_with(int own) const {
    const double* numbers = show_to_warp(own);
    unsigned lanes = 0;
    for (int lane = 0; lane < kWarpLanes; ++lane) lanes |= numbers[lane] == own ? 1U << lane : 0;
    return lanes;
  }
  template <class Number>
  Number from_lane(Number own, int lane) const {
    return Number(show_to_warp(own)[lane]);
  }
  /// Returns the numbers of the warp's lanes, which last until the thread's next barrier.
  const double* show_to_warp(double own) const {
    barrier();
    self->lane_numbers[index()] = own;
    barrier();
    return self->lane_numbers + index() / kWarpLanes * kWarpLanes;
  }
  void let_other_blocks_run() const {
    self->waits_for_blocks = true;
    barrier();
  }

  template <class T>
  T* shared() const {
    return static_cast<T*>(self->shared);
  }

  void* cluster_shared() const { return self->cluster_shared; }
  void arrive_relaxed_in_cluster() const {}
  void arrive_in_cluster() const {}
  void arrive_from_block_in_cluster() const {}
  void wait_for_cluster() const {
    self->waits_for_cluster = true;
    barrier();
  }
};

template <class T>
T* in_cluster(T* cluster_shared, unsigned block, unsigned index) {
  return static_cast<T*>(static_cast<void* const*>(static_cast<void*>(cluster_shared))[block]) + index;
}

inline int lowest_bit(unsigned bits) { return __builtin_ffs(int(bits)) - 1; }
inline unsigned long long high_product(unsigned long long a, unsigned long long b) { return __uint128_t{a} * b >> 64; }

template <class To, class From>
To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// At 1.5 * 2^52 doubles are whole numbers, so the sum rounds.
inline int round_to_int(double value) { return static_cast<int>(value + 0x1.8p52 - 0x1.8p52); }

// Not every compiler has `_Float16`. Scaled by 2^-112, a float has the exponent that a half would, subnormal or not.
inline unsigned short to_f16(float value) {
  const unsigned sign = same_bits<unsigned>(value) >> 16 & 0x8000;
  const float size = __builtin_fabsf(value);
  if (!(size < 65520)) return sign | (size != size ? 0x7e00 : 0x7c00);
  if (size < 0x1p-14F) return sign | round_to_int(size * 0x1p24);
  const auto bits = same_bits<unsigned>(size * 0x1p-112F);
  return sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}
inline float from_f16(unsigned short bits) {
  const unsigned moved = (bits & 0x8000U) << 16 | (bits & 0x7fffU) << 13;
  return (bits & 0x7c00) == 0x7c00 ? same_bits<float>(moved | 0x7f800000) : same_bits<float>(moved) * 0x1p112F;
}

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

inline void count_up(unsigned* counter, unsigned last) { *counter = *counter >= last ? 0 : *counter + 1; }
inline void count_up_after_stores(unsigned* counter, unsigned last) { count_up(counter, last); }

inline bool arrives_last(unsigned* counter, unsigned all) {
  count_up(counter, all - 1);
  return *counter == 0;
}

inline unsigned read_count(const unsigned* counter) { return *counter; }

inline unsigned add_in_order(unsigned* word, unsigned addend) { return (*word += addend) - addend; }

// One poll is enough, since no other block runs meanwhile.
constexpr int kMostPolls = 1;

inline void wait_for_previous_kernel() {}

// The line becomes NaNs, so that a read of discarded data shows.
inline void discard_line(const void* line) { __builtin_memset(const_cast<void*>(line), 0xff, kL2LineBytes); }

}  // namespace wefft::device
