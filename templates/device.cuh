// All that the templates know of the hardware. cpu_twin.hpp has the same names for the CPU back end.
#pragma once

namespace wefft::device {

/// What will become of data after an access, so that L2 keeps the right lines.
enum class Reuse {
  unknown,
  none,        ///< The kernel does not touch the data again.
  through,     ///< The data passes from one block to another within the kernel.
  held,        ///< The data is in the block's shared memory.
  in_cluster,  ///< The data is in the shared memory of a block of the cluster, at an address from `in_cluster`.
};

constexpr int kL2LineBytes = 128;
constexpr int kSectorBytes = 32;
constexpr int kWarpLanes = 32;

}  // namespace wefft::device

#ifdef WEFFT_CPU_TWIN
#include "templates/cpu_twin.hpp"
#else

#define WEFFT_DEVICE __device__ __forceinline__
#define WEFFT_CONSTANT __host__ __device__ constexpr
#define WEFFT_UNROLL _Pragma("unroll")
#define WEFFT_PRAGMA(words) _Pragma(#words)
#define WEFFT_UNROLL_BY(times) WEFFT_PRAGMA(unroll times)

#define WEFFT_CLUSTER(blocks) __cluster_dims__(blocks, 1, 1)

/// Defines the entry point `name`, which runs `Kernel::run` with a `Kernel::Arguments`. A `WEFFT_CLUSTER` may follow.
#define WEFFT_KERNEL(name, Kernel, threads, resident_blocks, ...)                    \
  extern "C" __global__ void __VA_ARGS__ __launch_bounds__(threads, resident_blocks) \
      name(const __grid_constant__ Kernel::Arguments arguments) {                    \
    wefft::device::let_next_kernel_start();                                          \
    Kernel::run(arguments, wefft::device::Thread{blockIdx.x, gridDim.x});            \
    wefft::device::outlast_previous_kernel();                                        \
  }

namespace wefft::device {

struct Thread {
  unsigned block_number;
  unsigned block_count;

  WEFFT_DEVICE unsigned index() const { return threadIdx.x; }
  WEFFT_DEVICE unsigned block() const { return block_number; }
  WEFFT_DEVICE unsigned blocks() const { return block_count; }
  WEFFT_DEVICE void barrier() const { __syncthreads(); }
  /// A barrier that tells whether any thread of the block brought `true` to it.
  WEFFT_DEVICE bool any(bool own) const { return __syncthreads_or(own) != 0; }
  /// These four concern the thread's warp. All threads of the block must call them equally often, or until
  /// `any_in_warp` ends a loop.
  WEFFT_DEVICE void warp_barrier() const { __syncwarp(); }
  WEFFT_DEVICE bool any_in_warp(bool own) const { return __any_sync(~0U, own) != 0; }
  /// The lanes that bring the same number, as bits.
  WEFFT_DEVICE unsigned lanes_with(int own) const { return __match_any_sync(~0U, own); }
  template <class Number>
  WEFFT_DEVICE Number from_lane(Number own, int lane) const {
    return __shfl_sync(~0U, own, lane);
  }
  /// Pauses during a long wait. At most one block of a kernel may be in such a wait.
  WEFFT_DEVICE void let_other_blocks_run() const { __nanosleep(1000); }

  template <class T>
  WEFFT_DEVICE T* shared() const {
    extern __shared__ __align__(16) unsigned char memory[];
    return reinterpret_cast<T*>(memory);
  }

  /// What `in_cluster` takes for the shared memory of any block of the cluster.
  WEFFT_DEVICE void* cluster_shared() const { return shared<void>(); }
  /// A barrier of the cluster in two halves. A relaxed arrival orders no accesses, and so waits for none.
  WEFFT_DEVICE void arrive_relaxed_in_cluster() const { asm volatile("barrier.cluster.arrive.relaxed;"); }
  WEFFT_DEVICE void arrive_in_cluster() const { asm volatile("barrier.cluster.arrive.release;" ::: "memory"); }
  /// This arrival orders only the accesses to the block's own shared memory, which is quicker.
  WEFFT_DEVICE void arrive_from_block_in_cluster() const {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
    asm volatile("fence.release.sync_restrict::shared::cta.cluster; barrier.cluster.arrive.relaxed;" ::: "memory");
#else
    arrive_in_cluster();
#endif
  }
  WEFFT_DEVICE void wait_for_cluster() const { asm volatile("barrier.cluster.wait.acquire;" ::: "memory"); }
};

/// Element `index` in the shared memory of a block of the cluster. Only accesses with `Reuse::in_cluster` can use it.
template <class T>
WEFFT_DEVICE T* in_cluster(T* cluster_shared, unsigned block, unsigned index) {
  const unsigned own = unsigned(__cvta_generic_to_shared(cluster_shared)) + index * unsigned(sizeof(T));
  unsigned long long address = 0;
  asm("{ .reg .u32 a; mapa.shared::cluster.u32 a, %1, %2; cvt.u64.u32 %0, a; }" : "=l"(address) : "r"(own), "r"(block));
  return reinterpret_cast<T*>(address);
}

/// The compiler keeps these in order with the barriers of the cluster, and may move loads past them.
WEFFT_DEVICE void store_in_cluster(unsigned address, float bits) {
  asm volatile("st.shared::cluster.f32 [%0], %1;" ::"r"(address), "f"(bits));
}
WEFFT_DEVICE void store_in_cluster(unsigned address, float2 bits) {
  asm volatile("st.shared::cluster.v2.f32 [%0], {%1, %2};" ::"r"(address), "f"(bits.x), "f"(bits.y));
}
WEFFT_DEVICE void store_in_cluster(unsigned address, float4 bits) {
  asm volatile("st.shared::cluster.v4.f32 [%0], {%1, %2, %3, %4};" ::"r"(address), "f"(bits.x), "f"(bits.y),
               "f"(bits.z), "f"(bits.w));
}

WEFFT_DEVICE void load_in_cluster(unsigned address, float& bits) {
  asm volatile("ld.shared::cluster.f32 %0, [%1];" : "=f"(bits) : "r"(address));
}
WEFFT_DEVICE void load_in_cluster(unsigned address, float2& bits) {
  asm volatile("ld.shared::cluster.v2.f32 {%0, %1}, [%2];" : "=f"(bits.x), "=f"(bits.y) : "r"(address));
}
WEFFT_DEVICE void load_in_cluster(unsigned address, float4& bits) {
  asm volatile("ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(bits.x), "=f"(bits.y), "=f"(bits.z), "=f"(bits.w)
               : "r"(address));
}

/// The number of the lowest bit that is set, or -1.
WEFFT_DEVICE int lowest_bit(unsigned bits) { return __ffs(int(bits)) - 1; }

/// The upper 64 bits of a product.
WEFFT_DEVICE unsigned long long high_product(unsigned long long a, unsigned long long b) { return __umul64hi(a, b); }

/// These let the kernels of ranks that share a GPU overlap within one chain of the graph. They do nothing unless
/// the launch asks for that.
WEFFT_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}
WEFFT_DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
WEFFT_DEVICE void outlast_previous_kernel() {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) wait_for_previous_kernel();
}

template <int kBytes>
struct Bits;
template <>
struct Bits<2> {
  using Type = short;
};
template <>
struct Bits<4> {
  using Type = float;
};
template <>
struct Bits<8> {
  using Type = float2;
};
template <>
struct Bits<16> {
  using Type = float4;
};

/// It takes a value, since a `memcpy` straight from global memory compiles to one load for each byte.
template <class To, class From>
WEFFT_DEVICE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Rounds to the nearest integer, and to the even one from halfway.
WEFFT_DEVICE int round_to_int(double value) { return __double2int_rn(value); }

/// These convert to and from the bits of IEEE's half precision.
WEFFT_DEVICE unsigned short to_f16(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
WEFFT_DEVICE float from_f16(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

template <Reuse kReuse = Reuse::unknown, class T>
WEFFT_DEVICE T load(const T* from) {
  const auto* bits = reinterpret_cast<const typename Bits<sizeof(T)>::Type*>(from);
  if constexpr (kReuse == Reuse::none) {
    return same_bits<T>(__ldcs(bits));
  } else if constexpr (kReuse == Reuse::through) {
    return same_bits<T>(__ldcg(bits));
  } else if constexpr (kReuse == Reuse::in_cluster) {
    typename Bits<sizeof(T)>::Type loaded;
    load_in_cluster(unsigned(reinterpret_cast<unsigned long long>(from)), loaded);
    return same_bits<T>(loaded);
  } else {
    if constexpr (kReuse != Reuse::held) __builtin_assume(__isGlobal(bits));
    return same_bits<T>(*bits);
  }
}

template <Reuse kReuse = Reuse::unknown, class T>
WEFFT_DEVICE void store(T* to, const T& value) {
  using Type = typename Bits<sizeof(T)>::Type;
  if constexpr (kReuse == Reuse::none) {
    __stcs(reinterpret_cast<Type*>(to), same_bits<Type>(value));
  } else if constexpr (kReuse == Reuse::in_cluster) {
    store_in_cluster(unsigned(reinterpret_cast<unsigned long long>(to)), same_bits<Type>(value));
  } else {
    if constexpr (kReuse != Reuse::held) __builtin_assume(__isGlobal(to));
    *reinterpret_cast<Type*>(to) = same_bits<Type>(value);
  }
}

/// Loads from memory that no kernel writes, through the read-only cache.
template <class T>
WEFFT_DEVICE T load_constant(const T* from) {
  return same_bits<T>(__ldg(reinterpret_cast<const typename Bits<sizeof(T)>::Type*>(from)));
}

/// Has L2 fetch the sector, so that a store to part of it need not be merged in memory.
WEFFT_DEVICE void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

/// Adds one, or returns the counter to 0 if it was `last`.
WEFFT_DEVICE void count_up(unsigned* counter, unsigned last) { atomicInc(counter, last); }

/// Counts up once the stores that this thread has made, or seen through a barrier, are visible.
WEFFT_DEVICE void count_up_after_stores(unsigned* counter, unsigned last) {
  asm volatile("red.release.gpu.global.inc.u32 [%0], %1;" ::"l"(counter), "r"(last) : "memory");
}

/// Returns whether this is the last of `all` calls. That one sees the others' stores, and resets the counter.
WEFFT_DEVICE bool arrives_last(unsigned* counter, unsigned all) {
  __threadfence();
  const bool is_last = atomicInc(counter, all - 1) == all - 1;
  __threadfence();
  return is_last;
}

/// Reads a counter, after which this thread sees the stores that came before the counts.
WEFFT_DEVICE unsigned read_count(const unsigned* counter) {
  unsigned seen;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  return seen;
}

/// Adds atomically, between this thread's earlier and later accesses, and returns what the word was.
WEFFT_DEVICE unsigned add_in_order(unsigned* word, unsigned addend) {
  __threadfence();
  const unsigned before = atomicAdd(word, addend);
  __threadfence();
  return before;
}

/// A block gives up waiting for a counter after this many polls. They take some 20 ms, and a block's work some 20 us.
constexpr int kMostPolls = 1 << 16;

/// Lets L2 drop the 128 aligned bytes at `line` without writing them back. Their contents become undefined.
WEFFT_DEVICE void discard_line([[maybe_unused]] const void* line) {
#if __CUDA_ARCH__ >= 800
  asm volatile("discard.global.L2 [%0], 128;" ::"l"(line) : "memory");
#endif
}

}  // namespace wefft::device

#endif
