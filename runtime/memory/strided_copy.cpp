#include "runtime/memory/strided_copy.hpp"

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace wefft {
namespace {

// The stores bypass the caches, since this core will not read the data again.
// `memcpy` does that only for copies that are far longer than a slice's rows.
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

// Copies the bytes from `first` to before `end`. `ends(to, from, place in that range)` redirects each run's part.
template <class Ends>
void copy_range(const StridedCopy& copy, Index first, Index end, const Ends& ends) {
  Index start = first / copy.run_bytes * copy.run_bytes;
  copy.for_each_run(first / copy.run_bytes, ceil_div(end, copy.run_bytes), [&](std::byte* to, const std::byte* from) {
    const Index skipped = std::max<Index>(first - start, 0);
    const auto [target, source] = ends(to + skipped, from + skipped, start + skipped - first);
    copy_uncached(target, source, std::min(copy.run_bytes, end - start) - skipped);
    start += copy.run_bytes;
  });
#ifdef __x86_64__
  _mm_sfence();  // a GPU or another thread may read the data next
#endif
}

}  // namespace

StridedCopy StridedCopy::between(std::byte* to, const Piece& target, const std::byte* from, const Piece& source,
                                 Index element_bytes, const Piece& leader) {
  StridedCopy copy{to + target.offset * element_bytes, from + source.offset * element_bytes, element_bytes};
  const Order order = order_by(leader.strides);
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    const Loop loop{leader.box.extent[*dim], source.strides[*dim] * element_bytes,
                    target.strides[*dim] * element_bytes};
    if (loop.count == 1) continue;
    Loop* inner = copy.loops.empty() ? nullptr : &copy.loops.back();
    if (inner == nullptr && loop.from_stride == copy.run_bytes && loop.to_stride == copy.run_bytes) {
      copy.run_bytes *= loop.count;
    } else if (inner != nullptr && loop.from_stride == inner->count * inner->from_stride &&
               loop.to_stride == inner->count * inner->to_stride) {
      inner->count *= loop.count;
    } else {
      copy.loops.push_back(loop);
    }
  }
  std::ranges::reverse(copy.loops);
  return copy;
}

Index StridedCopy::runs() const {
  Index all = 1;
  for (const Loop& loop : loops) all *= loop.count;
  return all;
}

void StridedCopy::run_on_host() const {
  for_each_run(0, runs(), [&](std::byte* target, const std::byte* source) { std::memcpy(target, source, run_bytes); });
}

void StridedCopy::gather(Index first, Index end, std::byte* dense) const {
  copy_range(*this, first, end, [&](auto*, auto* part, Index place) { return std::pair(dense + place, part); });
}

void StridedCopy::scatter(Index first, Index end, const std::byte* dense) const {
  copy_range(*this, first, end, [&](auto* part, auto*, Index place) { return std::pair(part, dense + place); });
}

}  // namespace wefft
