// A kernel whose operator sees whole lines. All threads move them through shared memory, and one works on each.
#pragma once

#include "templates/operators.cuh"

namespace wefft::device {

/// Finds a line among those that lie side by side in shared memory. `lane` is the line's number in the block.
template <class T, class Sweep>
WEFFT_DEVICE op::Line<T, Sweep::kDim - 1> shared_line(Thread thread, int offset, int index, int lane) {
  T* first = reinterpret_cast<T*>(thread.shared<unsigned char>() + offset);
  return {first + index * Sweep::kPoints * Sweep::kPitch + lane, Sweep::kPoints, Sweep::kPitch};
}

/// Describes a line of the caller's array by its first two points.
template <class Sweep, class T>
WEFFT_DEVICE auto global_line(T* first, T* second) {
  using Number = decltype(to_user(*first));
  using User = std::conditional_t<std::is_same_v<T, const T>, const Number, Number>;
  return op::Line<User, Sweep::kDim - 1>{reinterpret_cast<User*>(first), Sweep::kPoints, second - first};
}

template <class Sweep>
struct ApplyToLines {
  using Arguments = typename Sweep::Arguments;
  using Count = typename Sweep::Count;
  using Point = typename Sweep::Point;
  using User = decltype(to_user(typename Sweep::Element{}));
  static constexpr int kFields = Sweep::kInputs > Sweep::kOutputs ? Sweep::kInputs : Sweep::kOutputs;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    for_each_member<Sweep>(arguments, thread, [&](Count tile, Count member, double* partials) {
      const auto locate = [&](int lane, Point& point) {
        point.at[0] = member;
        return Sweep::locate(arguments, tile * Sweep::kLines + lane, point);
      };
      const auto line = [&](int field, int lane) { return shared_line<User, Sweep>(thread, 0, field, lane); };

      for_each_point<Sweep::kLoadsAlongLines>(thread, locate, [&](int lane, const Point& point) {
        const auto values = array_of<Sweep::kInputs>([&](int field) {
          return to_user(scaled_by<Sweep>(load_field<Sweep>(arguments, point, field), Sweep::kInputScale));
        });
        const auto all = passed_on<kFields>(values);
        WEFFT_UNROLL
        for (int field = 0; field < kFields; ++field) line(field, lane)[point.at[Sweep::kDim]] = all[field];
      });
      thread.barrier();

      const int own = int(thread.index());
      if (Point point{}; own < Sweep::kLines && locate(own, point)) {
        Sweep::apply(arguments, point, array_of<kFields>([&](int field) { return line(field, own); }), partials,
                     thread);
      }
      thread.barrier();

      for_each_point<Sweep::kStoresAlongLines>(thread, locate, [&](int lane, const Point& point) {
        WEFFT_UNROLL
        for (int field = 0; field < Sweep::kOutputs; ++field) {
          const auto value = from_user(line(field, lane)[point.at[Sweep::kDim]]);
          store_field<Sweep>(arguments, point, field, scaled_by<Sweep>(value, Sweep::kOutputScale));
        }
      });
    });
  }

 private:
  template <bool kAlongLines, class Locate, class Visit>
  static WEFFT_DEVICE void for_each_point(Thread thread, Locate locate, Visit visit) {
    WEFFT_UNROLL_BY(8)
    for (unsigned item = thread.index(); item < Sweep::kLines * Sweep::kPoints; item += Sweep::kThreads) {
      const int lane = int(kAlongLines ? item / Sweep::kPoints : item % Sweep::kLines);
      Point point{};
      point.at[Sweep::kDim] = int(kAlongLines ? item % Sweep::kPoints : item / Sweep::kLines);
      if (locate(lane, point)) visit(lane, point);
    }
  }
};

}  // namespace wefft::device
