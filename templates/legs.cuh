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

/// The steps of one leg, in a cluster of `kBlocks`.
template <int kBlocks, class Leg>
class LegSteps {
 public:
  using Arguments = typename Leg::Arguments;

  WEFFT_DEVICE LegSteps(const Arguments& arguments, Thread thread)
      : all(arguments, thread), arguments_(arguments), thread_(thread) {}

  WEFFT_DEVICE void run() {
    // A block may be stored into only once it has started.
    if constexpr (kSendsToCluster && !kMustClear) thread_.arrive_relaxed_in_cluster();
    load();
    transform();
    store<kMustClear>();
  }

  /// Sets the point of the thread's line in a round, in the brick `ahead` of its own. Returns whether the array has it.
  WEFFT_DEVICE bool find_line(int round, unsigned ahead, typename Leg::Point& line) const {
    using Number = Complex<typename Leg::Real>;
    const LineThreads<Leg> threads(thread_);
    const unsigned block = thread_.block() % kBlocks;
    const unsigned own = round * Leg::kLines + threads.template lane<false>();
    const bool has_line =
        threads.has_line() && (Leg::kRounds * Leg::kLines == Leg::kBlockLines || own < Leg::kBlockLines);
    const bool inside =
        Leg::place(arguments_, thread_.block() / kBlocks + ahead, block * Leg::kBlockLines + own, line) && has_line;
    // A thread without a line loads the first, since a branch would make each round wait for the loads of the last.
    WEFFT_UNROLL
    for (auto& index : line.at) index = inside ? index : 0;
    line.held = thread_.shared<Number>() + (has_line ? own : 0) * Leg::kLineStride;
    line.next_shared = kSendsToCluster ? thread_.cluster_shared() : thread_.shared<Number>();
    if constexpr (kSendsToBlock) line.next_line -= block * Leg::Next::kBlockLines;
    return inside;
  }

  WEFFT_DEVICE void load() {
    all.for_each([&](auto& one, int round) {
      one.inside = find_line(round, 0, one.line);
      one.lines.load_inputs(true, one.line);
    });
    if constexpr (kReceives && kScratchOverlaps) thread_.barrier();
  }

  WEFFT_DEVICE void transform() {
    all.for_each([&](auto& one, int round) {
      if constexpr (Leg::kPrefetch > 0) {
        if (typename Leg::Point later{}; find_line(round, Leg::kPrefetch, later)) one.lines.prefetch_inputs(later);
      }
      one.lines.transform();
    });
  }

  /// With `kClears`, the memory into which it stores has been in use.
  template <bool kClears>
  WEFFT_DEVICE void store() {
    // A relaxed arrival would not do here, even behind the block's barrier. A thread passes that with loads from shared
    // memory still under way, which only its own block's stores cannot overtake.
    if constexpr (kSendsToCluster && kClears) thread_.arrive_from_block_in_cluster();
    if constexpr (kSendsToCluster) thread_.wait_for_cluster();
    if constexpr (kSendsToBlock && kClears) thread_.barrier();
    all.for_each([](auto& one, int) {
      if (one.inside) one.lines.store_outputs(one.line);
    });
    if constexpr (kSendsToCluster) thread_.arrive_in_cluster();
    if constexpr (kSendsToCluster) thread_.wait_for_cluster();
    if constexpr (kSendsToBlock) thread_.barrier();
  }

  LegLines<Leg> all;

 private:
  static constexpr bool kReceives = Leg::kLoadReuse == Reuse::held;
  static constexpr bool kSendsToCluster = Leg::kStoreReuse == Reuse::in_cluster;
  static constexpr bool kSendsToBlock = Leg::kStoreReuse == Reuse::held;
  // Whether the leg works, or has worked, in the memory into which it stores.
  static constexpr bool kScratchOverlaps = Leg::kScratchStart == 0 && Leg::kLinePoints > 0;
  static constexpr bool kMustClear = kReceives || kScratchOverlaps;

  const Arguments& arguments_;
  Thread thread_;
};

template <int kBlocks, class KernelArguments, class... Legs>
struct TransformLegs {
  using Arguments = KernelArguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    (LegSteps<kBlocks, Legs>(Legs::own(arguments), thread).run(), ...);
  }
};

}  // namespace wefft::device
