// A kernel that runs several transforms, its legs, on a brick of points that stays on the chip.
//
// Each leg has all its lines in registers, and stores them into the shared memory of the blocks that take them next.
#pragma once

#include "templates/transform.cuh"

namespace wefft::device {

/// Where a leg's input `index` waits for it.
template <class Leg, class Point>
WEFFT_DEVICE auto* received_point(const Point& point, unsigned index) {
  return static_cast<const Complex<typename Leg::Real>*>(point.held) + index * Leg::kPointStride;
}

/// Where a leg's output `index` goes.
template <class Leg, class Point>
WEFFT_DEVICE auto* sent_point(const Point& point, unsigned index) {
  using Next = typename Leg::Next;
  auto* shared = static_cast<Complex<typename Leg::Real>*>(point.next_shared);
  unsigned line = point.next_line + index * Next::kLinesPerPoint;
  if constexpr (Leg::kStoreReuse == Reuse::in_cluster) {
    const unsigned own_line = take_digit<unsigned>(line, Next::kBlockLines);
    return in_cluster(shared, line, own_line * Next::kLineStride + point.next_index * Next::kPointStride);
  } else {
    return shared + (line * Next::kLineStride + point.next_index * Next::kPointStride);
  }
}

/// A thread's lines of one leg. It has several where they are short.
template <class Leg, int kLeft = Leg::kRounds>
struct LegLines {
  TransformLines<Leg, Leg::kStoreReuse == Reuse::held> lines;
  typename Leg::Point line = {};
  bool inside = false;
  LegLines<Leg, kLeft - 1> rest;

  WEFFT_DEVICE LegLines(const typename Leg::Arguments& arguments, Thread thread)
      : lines(arguments, thread, Leg::kScratchStart), rest(arguments, thread) {}

  template <class Visit>
  WEFFT_DEVICE void for_each(Visit visit) {
    visit(*this, Leg::kRounds - kLeft);
    if constexpr (kLeft > 1) rest.for_each(visit);
  }
};

template <class Leg>
struct LegLines<Leg, 0> {
  WEFFT_DEVICE LegLines(const typename Leg::Arguments& /*arguments*/, Thread /*thread*/) {}
};

template <int kBlocks, class KernelArguments, class... Legs>
class TransformLegs {
 public:
  using Arguments = KernelArguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    (run_leg<Legs>(Legs::own(arguments), thread), ...);
  }

 private:
  /// Sets the point of the thread's line in a round, in the brick `ahead` of its own. Returns whether the array has it.
  template <class Leg>
  static WEFFT_DEVICE bool find_line(const typename Leg::Arguments& arguments, Thread thread, int round, unsigned ahead,
                                     typename Leg::Point& line) {
    using Number = Complex<typename Leg::Real>;
    const LineThreads<Leg> threads(thread);
    const unsigned block = thread.block() % kBlocks;
    const unsigned own = round * Leg::kLines + threads.template lane<false>();
    const bool has_line =
        threads.has_line() && (Leg::kRounds * Leg::kLines == Leg::kBlockLines || own < Leg::kBlockLines);
    const bool inside =
        Leg::place(arguments, thread.block() / kBlocks + ahead, block * Leg::kBlockLines + own, line) && has_line;
    // A thread without a line loads the first, since a branch would make each round wait for the loads of the last.
    WEFFT_UNROLL
    for (auto& index : line.at) index = inside ? index : 0;
    line.held = thread.shared<Number>() + (has_line ? own : 0) * Leg::kLineStride;
    line.next_shared = Leg::kStoreReuse == Reuse::in_cluster ? thread.cluster_shared() : thread.shared<Number>();
    if constexpr (Leg::kStoreReuse == Reuse::held) line.next_line -= block * Leg::Next::kBlockLines;
    return inside;
  }

  template <class Leg>
  static WEFFT_DEVICE void run_leg(const typename Leg::Arguments& arguments, Thread thread) {
    constexpr bool kReceives = Leg::kLoadReuse == Reuse::held;
    constexpr bool kSendsToCluster = Leg::kStoreReuse == Reuse::in_cluster;
    constexpr bool kSendsToBlock = Leg::kStoreReuse == Reuse::held;
    // Whether the leg works, or has worked, in the memory into which it stores.
    constexpr bool kScratchOverlaps = Leg::kScratchStart == 0 && Leg::kLinePoints > 0;
    constexpr bool kMustClear = kReceives || kScratchOverlaps;

    // A block may be stored into only once it has started.
    if constexpr (kSendsToCluster && !kMustClear) thread.arrive_relaxed_in_cluster();
    LegLines<Leg> all(arguments, thread);
    all.for_each([&](auto& one, int round) {
      one.inside = find_line<Leg>(arguments, thread, round, 0, one.line);
      one.lines.load_inputs(true, one.line);
    });
    if constexpr (kReceives && kScratchOverlaps) thread.barrier();
    all.for_each([&](auto& one, int round) {
      if constexpr (Leg::kPrefetch > 0) {
        if (typename Leg::Point later{}; find_line<Leg>(arguments, thread, round, Leg::kPrefetch, later))
          one.lines.prefetch_inputs(later);
      }
      one.lines.transform();
    });
    // A relaxed arrival would not do here, even behind the block's barrier. A thread passes that with loads from shared
    // memory still under way, which only its own block's stores cannot overtake.
    if constexpr (kSendsToCluster && kMustClear) thread.arrive_from_block_in_cluster();
    if constexpr (kSendsToCluster) thread.wait_for_cluster();
    if constexpr (kSendsToBlock && kMustClear) thread.barrier();
    all.for_each([](auto& one, int) {
      if (one.inside) one.lines.store_outputs(one.line);
    });
    if constexpr (kSendsToCluster) thread.arrive_in_cluster();
    if constexpr (kSendsToCluster) thread.wait_for_cluster();
    if constexpr (kSendsToBlock) thread.barrier();
  }
};

}  // namespace wefft::device
