#include "runtime/memory/strided_copy.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/memory/uncached_copy.hpp"

namespace wefft {
namespace {

// Calls `visit(to, from, place in the range, bytes)` for what each run has of the range.
template <class Visit>
void for_each_part(const StridedCopy& copy, Index first, Index end, const Visit& visit) {
  Index start = first / copy.run_bytes * copy.run_bytes;
  copy.for_each_run(first / copy.run_bytes, ceil_div(end, copy.run_bytes), [&](std::byte* to, const std::byte* from) {
    const Index skipped = std::max<Index>(first - start, 0);
    visit(to + skipped, from + skipped, start + skipped - first, std::min(copy.run_bytes, end - start) - skipped);
    start += copy.run_bytes;
  });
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
  for_each_part(*this, first, end, [&](std::byte*, const std::byte* part, Index place, Index length) {
    copy_uncached(dense + place, part, length);
  });
  finish_uncached_copies();
}

void StridedCopy::scatter(Index first, Index end, const std::byte* dense) const {
  for_each_part(*this, first, end, [&](std::byte* part, const std::byte*, Index place, Index length) {
    copy_uncached(part, dense + place, length);
  });
  finish_uncached_copies();
}

}  // namespace wefft
