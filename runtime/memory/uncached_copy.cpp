#include "runtime/memory/uncached_copy.hpp"

#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace wefft {

// `memcpy` bypasses the caches only for copies that are far longer than a slice's rows.
void copy_uncached(std::byte* to, const std::byte* from, std::size_t bytes) {
#ifdef __x86_64__
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kPage = 4096;
  if (bytes >= kPage) {
    std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % kLine;
    std::memcpy(to, from, done);
    for (; done + kLine <= bytes; done += kLine) {
      // The hardware's own prefetching stops at the end of a page.
      if (done + kPage < bytes) _mm_prefetch(from + done + kPage, _MM_HINT_T1);
      for (std::size_t part = 0; part < kLine; part += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done + part),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done + part)));
      }
    }
    std::memcpy(to + done, from + done, bytes - done);
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

void finish_uncached_copies() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace wefft
