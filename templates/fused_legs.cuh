// A kernel that runs two legs on a brick, applies operators to its points, and undoes the legs.
#pragma once

#include "templates/legs.cuh"
#include "templates/operators.cuh"

namespace wefft::device {

template <int kBlocks, class KernelArguments, class First, class Before, class After, class Last, class Sweep>
class ApplyBetweenLegs {
 public:
  using Arguments = KernelArguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    LegSteps<kBlocks, First>(First::own(arguments), thread).run();
    {
      LegSteps<kBlocks, Before> before(Before::own(arguments), thread);
      LegSteps<kBlocks, After> after(After::own(arguments), thread);
      before.load();
      if constexpr (First::kPrefetch > 0) {
        before.all.for_each([&](const auto& one, int) {
          one.lines.fft.for_each_output([&](int, Along<int> n) {
            Sweep::prefetch_ports(arguments.sweep, moved_to(one.line, Before::kDim, n.index));
          });
        });
      }
      before.transform();
      after.all.for_each([&](auto& one, int round) { one.inside = after.find_line(round, 0, one.line); });
      apply(arguments.sweep, before.all, after.all);
      if constexpr (Before::kRadixSteps > 1) thread.barrier();
      after.transform();
      after.template store<true>();
    }
    LegSteps<kBlocks, Last>(Last::own(arguments), thread).run();
  }

 private:
  /// The way back has the same lines, and the radices in reverse, so it starts with the same points on each thread.
  template <int kRounds>
  static WEFFT_DEVICE void apply(const typename Sweep::Arguments& arguments, const LegLines<Before, kRounds>& before,
                                 LegLines<After, kRounds>& after) {
    // With one branch around all points, the loads of their ports can be under way together.
    if (before.inside) {
      before.lines.fft.for_each_output([&](int slot, Along<int> n) {
        const auto value = before.lines.directed(before.lines.fft.points[slot]).lane[0];
        apply_at<Sweep>(arguments, moved_to(before.line, Before::kDim, n.index), {value}, nullptr,
                        [&](int, auto output) { after.lines.fft.points[slot] = after.lines.directed({output}); });
      });
    } else {
      after.lines.fft.for_each_input([&](int slot, Along<int>) { after.lines.fft.points[slot] = {}; });
    }
    if constexpr (kRounds > 1) apply(arguments, before.rest, after.rest);
  }
};

}  // namespace wefft::device
