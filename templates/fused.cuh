// A kernel that transforms a block's lines, applies operators to their points, and transforms them back.
//
// Either transform may be missing. Between them the fields are held in shared memory, in groups (slabs) of `kFields`
// that are transformed at once and in place. A single complex field stays in registers instead. In a cluster, the
// blocks take the fields in turn for the transforms, and the points for the operators.
#pragma once

#include "templates/operators.cuh"
#include "templates/transform.cuh"

namespace wefft::device {

struct NoTransform {};

/// Finds element `index` of a held line, whose complex numbers are `kStride` apart. Real numbers lie in pairs.
template <class Element, int kStride, class Real>
WEFFT_DEVICE Element* held_element(void* line, unsigned index) {
  auto* numbers = static_cast<Complex<Real>*>(line);
  if constexpr (std::is_same_v<Element, Real>) {
    return &numbers[index / 2 * kStride].re + index % 2;
  } else {
    return numbers + index * kStride;
  }
}

template <class Sweep, class Before, class After, class KernelArguments>
class ApplyBetweenTransforms {
 public:
  using Arguments = KernelArguments;
  using Count = typename Sweep::Count;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    for_each_member<Sweep>(arguments.sweep, thread, [&](Count tile, Count member, double* partials) {
      const ApplyBetweenTransforms block(arguments, thread, tile, member);
      if constexpr (Sweep::kInRegisters) {
        block.pass_in_registers(partials);
      } else {
        if constexpr (kHasBefore) block.transform_inputs();
        if constexpr (kHasBefore || kBlocks > 1) block.meet();
        block.apply(partials);
        if constexpr (kHasAfter || kBlocks > 1) block.meet();
        if constexpr (kHasAfter) block.transform_outputs();
      }
    });
  }

 private:
  using Point = typename Sweep::Point;
  using Real = typename Sweep::Real;
  using Element = typename Sweep::Element;
  using Place = Along<int>;

  static constexpr bool kHasBefore = !std::is_same_v<Before, NoTransform>;
  static constexpr bool kHasAfter = !std::is_same_v<After, NoTransform>;
  static constexpr int kBlocks = Sweep::kBlocks;
  static constexpr Reuse kHeld = kBlocks > 1 ? Reuse::in_cluster : Reuse::held;
  static constexpr int kDim = Sweep::kDim;
  static constexpr int kLines = Sweep::kLines;
  static constexpr int kFields = Sweep::kFields;
  static constexpr int kSlabPoints = Sweep::kLinePoints * kLines * kFields;

  WEFFT_DEVICE ApplyBetweenTransforms(const Arguments& arguments, Thread thread, Count tile, Count member)
      : arguments_(arguments), thread_(thread), tile_(tile), member_(member) {}

  WEFFT_DEVICE bool locate(unsigned line, Point& point) const {
    point.at[0] = member_;
    return Sweep::locate(arguments_.sweep, tile_ * kLines + line, point);
  }

  WEFFT_DEVICE int block() const { return int(thread_.block() % kBlocks); }

  WEFFT_DEVICE void meet() const {
    if constexpr (kBlocks > 1) {
      thread_.arrive_in_cluster();
      thread_.wait_for_cluster();
    } else {
      thread_.barrier();
    }
  }

  /// `field` counts the block's own.
  WEFFT_DEVICE Complex<Real>* held_line(unsigned field, unsigned line) const {
    const unsigned lane = field % kFields * kLines + line;
    return thread_.shared<Complex<Real>>() + field / kFields * kSlabPoints +
           lane * (Sweep::kContiguous ? Sweep::kLinePoints : 1);
  }

  /// Calls `visit(slab, whether this thread has a line in it, that line)`.
  template <class Leg, int kCount, class Visit>
  WEFFT_DEVICE void for_each_slab(Visit visit) const {
    const unsigned lane = LineThreads<Leg>(thread_).template lane<false>();
    Point line{};
    const bool inside = locate(lane % kLines, line);
    WEFFT_UNROLL_BY(1)
    for (int slab = 0; slab * kFields * kBlocks + block() < kCount; ++slab) {
      const int field = (slab * kFields + int(lane / kLines)) * kBlocks + block();
      line.at[0] = member_ * kCount + field;
      line.held = held_line(lane / kLines, lane % kLines) + slab * kSlabPoints;
      visit(slab, inside && field < kCount, line);
    }
  }

  WEFFT_DEVICE void transform_inputs() const {
    for_each_slab<Before, Sweep::kInputs>([&](int slab, bool inside, const Point& line) {
      TransformLines<Before> lines(arguments_.before, thread_,
                                   (Sweep::kHasSpare ? Sweep::kSlabs - 1 : slab) * kSlabPoints);
      lines.load_inputs(inside, line);
      lines.transform();
      if constexpr (!Sweep::kHasSpare) thread_.barrier();
      if (inside) lines.store_outputs(line);
      if constexpr (Sweep::kHasSpare) thread_.barrier();
    });
  }

  WEFFT_DEVICE void apply(double* partials) const {
    constexpr unsigned kItems = kLines * Sweep::kPoints;
    constexpr bool kAlongLines = !kHasBefore  ? Sweep::kLoadsAlongLines
                                 : !kHasAfter ? Sweep::kStoresAlongLines
                                              : Sweep::kContiguous;
    const auto& own = arguments_.sweep;
    constexpr unsigned kAtOnce = Sweep::kThreads * Sweep::kRounds;
    for (unsigned first = block() * kAtOnce + thread_.index(); first < kItems; first += kBlocks * kAtOnce) {
      const auto item = [&](int round) { return first + round * Sweep::kThreads; };
      const auto line = [&](int round) { return kAlongLines ? item(round) / Sweep::kPoints : item(round) % kLines; };
      const auto held = [&](int round, const Point& point, int field) {
        constexpr int kStride = Sweep::kContiguous ? 1 : kLines * kFields;
        Element* here = held_element<Element, kStride, Real>(held_line(field / kBlocks, line(round)), point.at[kDim]);
        if constexpr (kBlocks == 1) {
          return here;
        } else {
          return in_cluster(static_cast<Element*>(thread_.cluster_shared()), field % kBlocks,
                            unsigned(here - thread_.shared<Element>()));
        }
      };
      apply_in_rounds<Sweep>(
          own, thread_, partials,
          [&](int round, Point& point) {
            point.at[kDim] = int(kAlongLines ? item(round) % Sweep::kPoints : item(round) / kLines);
            return item(round) < kItems && locate(line(round), point);
          },
          [&](int round, const Point& point, int field) {
            if constexpr (kHasBefore)
              return load<kHeld>(held(round, point, field));
            else
              return load_field<Sweep>(own, point, field);
          },
          [&](int round, const Point& point, int field, Element value) {
            if constexpr (kHasAfter)
              store<kHeld>(held(round, point, field), value);
            else
              store_field<Sweep>(own, point, field, value);
          });
    }
  }

  WEFFT_DEVICE void transform_outputs() const {
    for_each_slab<After, Sweep::kOutputs>([&](int slab, bool inside, const Point& line) {
      TransformLines<After> lines(arguments_.after, thread_, slab * kSlabPoints);
      lines.load_inputs(inside, line);
      thread_.barrier();
      lines.transform();
      if (inside) lines.store_outputs(line);
    });
  }

  /// Sets the point at which the operators see the first DFT's output `n`, and returns false if truncation drops it.
  static WEFFT_DEVICE bool place(Place n, Point& point) {
    using End = typename Before::Out;
    const bool is_low = End::kHead == End::kPoints || n.is_below(End::kHead);
    point.at[kDim] = is_low ? n.index : n.index + End::kStored - End::kPoints;
    return is_low || !n.is_below(End::kPoints - End::kTail);
  }

  /// The second transform has the first's radices in reverse, so it starts with the same points on each thread.
  WEFFT_DEVICE void pass_in_registers(double* partials) const {
    TransformLines<Before> before(arguments_.before, thread_);
    TransformLines<After> after(arguments_.after, thread_);
    Point line{};
    const bool inside = locate(before.fft.threads.template lane<false>(), line);
    before.load_inputs(inside, line);
    before.transform();
    before.fft.for_each_output([&](int slot, Place n) {
      const bool is_zeroed = Before::Out::kNyquist == NyquistRule::zero && n.is(Before::Out::kNyquistIndex);
      Element value{};
      if (Point point = line; inside && place(n, point)) {
        if (!is_zeroed) value = before.directed(before.fft.points[slot]).lane[0];
        apply_at<Sweep>(arguments_.sweep, point, {value}, partials, [&](int, Element output) { value = output; });
      }
      after.fft.points[slot] = after.directed({is_zeroed ? Element{} : value});
    });
    if constexpr (Before::kRadixSteps > 1) thread_.barrier();
    after.transform();
    if (inside) after.store_outputs(line);
  }

  const Arguments& arguments_;
  Thread thread_;
  Count tile_;
  Count member_;
};

}  // namespace wefft::device
