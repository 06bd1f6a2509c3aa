// What lies between a line in memory and its DFT: padding, a sphere's table, and the sums that make a DCT or DST.
//
// Every formula is linear over the complex numbers, so it serves real lines and complex ones. docs/kernels.md has them.
#pragma once

#include "templates/indexing.cuh"
#include "templates/numbers.cuh"

namespace wefft::device {

enum class Formula { none, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4, halfcomplex };
enum class NyquistRule { none, zero, split };

/// An end that changes nothing. A sweep's `In` and `Out` derive from it; `LineEnd` in the planner explains the members.
struct WholeLine {
  static constexpr Formula kFormula = Formula::none;
  static constexpr int kDftLength = 0, kPoints = 0, kStored = 0, kHead = 0, kTail = 0, kLast = 0;
  static constexpr NyquistRule kNyquist = NyquistRule::none;
  static constexpr int kNyquistIndex = 0;
  static constexpr bool kIsHalf = false, kIsReal = false, kReadsOthers = false;
  static constexpr double kFirstWeight = 1, kLastWeight = 1, kPairWeight = 1;
  static constexpr int kFirstRow = -1, kLastRow = -1;  // -1 stands for every row
  static constexpr bool kSelects = false, kHasEntries = false, kIsHalfSphere = false;
  static constexpr int kKeyDim = 0;  // dimension 0, the batch, stands for no key
};

/// This mirrors the planner's `Selection::Run`.
struct alignas(16) Run {
  int first, lowest, count, first_pair;
};

/// The prologue and the epilogue of one line.
template <class Sweep, class Position = int>
class LineEnds {
 public:
  using In = typename Sweep::In;
  using Out = typename Sweep::Out;
  using Real = typename Sweep::Real;
  using Point = typename Sweep::Point;
  using Value = Vector<Complex<Real>, Sweep::kWidth>;
  using Place = Along<Position>;

  WEFFT_DEVICE LineEnds(const typename Sweep::Arguments& arguments, const Point& line)
      : arguments_(arguments), line_(line) {
    if constexpr (In::kSelects || Out::kSelects)
      run_ = load_constant(arguments.runs + (kKeyDim == 0 ? 0 : line.at[kKeyDim]));
  }

  WEFFT_DEVICE Point at(Place n) const {
    Point point = line_;
    point.at[Sweep::kDim] = n.index;
    point.first = int(n.first);
    point.last = int(n.last);
    return point;
  }

  /// The DFT's input `n`.
  WEFFT_DEVICE Value input(Place n) const {
    constexpr Formula kFormula = In::kFormula;
    constexpr Position kN = In::kPoints;
    if constexpr (kFormula == Formula::none) {
      return fetch(n);
    } else if constexpr (kFormula == Formula::dct1) {
      return n.is_below(kN) ? fetch(n) : fetch(n.taken_from(In::kDftLength));
    } else if constexpr (kFormula == Formula::dst1) {
      if (n.is(0) || n.is(kN + 1)) return {};
      return n.is_below(kN + 1) ? fetch(n.plus(-1)) : -fetch(n.taken_from(In::kDftLength - 1));
    } else if constexpr (kFormula == Formula::dct2 || kFormula == Formula::dst2) {
      return evens_then_odds<kFormula == Formula::dst2>(n);
    } else if constexpr (kFormula == Formula::dct4 || kFormula == Formula::dst4) {
      return evens_then_odds<kFormula == Formula::dct4>(n) * load_constant(arguments_.in_roots + n.index);
    } else if constexpr (kFormula == Formula::halfcomplex) {
      if (n.is(0) || (kN % 2 == 0 && n.is(kN / 2))) return fetch(n);
      const Value own = fetch(n);
      const Value mirror = fetch(n.taken_from(kN));
      return n.is_below((kN + 1) / 2) ? own - times_minus_i(mirror) : mirror + times_minus_i(own);
    } else {
      constexpr bool kReverses = kFormula == Formula::dst3;
      const Value own = fetch(kReverses ? n.taken_from(kN - 1) : n);
      const Value mirror = n.is(0) ? Value{} : fetch(kReverses ? n.plus(-1) : n.taken_from(kN));
      return (own + times_minus_i(mirror)) * load_constant(arguments_.in_roots + n.index);
    }
  }

  /// Takes the DFT's output `k`, which is `own`. If `Out::kReadsOthers`, `dft(j)` must give any other.
  template <class Dft>
  WEFFT_DEVICE void output(Place k, const Value& own, Dft dft) const {
    constexpr Formula kFormula = Out::kFormula;
    constexpr Position kN = Out::kPoints;
    const auto mirror = [&] { return dft(k.is(0) ? 0 : Out::kDftLength - k.index); };
    if constexpr (kFormula == Formula::none) {
      const bool is_sum = Out::kNyquist == NyquistRule::split && k.is(Out::kNyquistIndex);
      put(k, is_sum ? own + mirror() : own);
    } else if constexpr (kFormula == Formula::dct1) {
      if (k.is_below(kN)) put(k, own);
    } else if constexpr (kFormula == Formula::dst1) {
      if (!k.is(0) && k.is_below(kN + 1)) put(k.plus(-1), -times_minus_i(own));
    } else if constexpr (kFormula == Formula::halfcomplex) {
      const bool is_sum = Out::kNyquist == NyquistRule::split && k.is(Out::kNyquistIndex);
      // The terms are weighted first, since their sum could overflow.
      const Real weight = is_sum ? 1 : 0.5;
      const Value first = own * weight;
      const Value second = mirror() * weight;
      put(k, k.is_below(kN / 2 + 1) ? first + second : times_minus_i(second - first));
    } else if constexpr (kFormula == Formula::dct3 || kFormula == Formula::dst3) {
      // Each thread fetches what belongs at its own place, so that the stores coalesce.
      put(k, unshuffled(k.index / 2, k.index % 2 == 1, dft));
    } else {
      const Complex<Real> root = load_constant(arguments_.out_roots + k.index);
      const Value other = kFormula == Formula::dct2 || kFormula == Formula::dst2 ? mirror() : dft(kN - 1 - k.index);
      const bool reverses = kFormula == Formula::dst2 || kFormula == Formula::dst4;
      put(reverses ? k.taken_from(kN - 1) : k,
          Out::kIsHalf ? own * root * Real(2) : own * root + other * conjugate(root));
    }
  }

  /// Point `2 * pair + is_odd` of a line of type III, which is the inverse of `evens_then_odds`.
  template <class Dft>
  static WEFFT_DEVICE Value unshuffled(Position pair, bool is_odd, Dft dft) {
    const Value value = dft(is_odd ? Out::kPoints - 1 - pair : pair);
    return Out::kFormula == Formula::dst3 && is_odd ? -value : value;
  }

  /// Takes output `k` of a real DFT, and with it the mirror image that the half spectrum leaves out.
  WEFFT_DEVICE void output_half(Place k, const Value& own) const {
    constexpr Formula kFormula = Out::kFormula;
    constexpr Position kLength = Out::kDftLength;
    output(k, own, [&](Position) { return conjugate(own); });
    if constexpr (kFormula == Formula::dct2 || kFormula == Formula::dst2 || kFormula == Formula::halfcomplex) {
      if (k.is(0) || (kLength % 2 == 0 && k.is(kLength / 2))) return;
      output(k.taken_from(kLength), conjugate(own), [&](Position) { return own; });
    }
  }

 private:
  static constexpr int kKeyDim = In::kSelects ? In::kKeyDim : Out::kKeyDim;

  /// The selection's entry for point `n`, which is negative if the line has no such point.
  template <class End>
  WEFFT_DEVICE int entry_of(Place n) const {
    const Position ahead = n.index - run_.lowest + (n.index < run_.lowest ? End::kPoints : 0);
    if (ahead >= run_.count) return -1;
    if constexpr (End::kHasEntries) return load_constant(arguments_.entries + run_.first + ahead);
    const int index = int(run_.first + ahead);
    return End::kIsHalfSphere ? 4 * index + (ahead >= run_.first_pair ? 2 : 0) : index;
  }

  WEFFT_DEVICE Point in_compact_box(int index) const {
    Point point = line_;
    if (kKeyDim != 0) point.at[kKeyDim] = 0;
    point.at[Sweep::kDim] = index;
    return point;
  }

  template <long long kRow>
  WEFFT_DEVICE bool is_in_row() const {
    if constexpr (kRow < 0) {
      return true;
    } else {
      return arguments_.lower_1 + line_.at[1] == kRow;
    }
  }

  template <class End>
  WEFFT_DEVICE Value weighted(Place n, Value value) const {
    if constexpr (End::kIsReal) value = real_part(value);
    if (End::kFirstWeight != 1 && n.is(0) && is_in_row<End::kFirstRow>()) value = value * Real(End::kFirstWeight);
    const bool is_last =
        n.is(End::kLast) || (End::kNyquist == NyquistRule::split && n.is(End::kDftLength - End::kLast));
    if (End::kLastWeight != 1 && is_last && is_in_row<End::kLastRow>()) value = value * Real(End::kLastWeight);
    return value;
  }

  /// An entry of a half sphere says whether the list has the mode's mirror image, and whether that is in its plane.
  template <class End>
  static WEFFT_DEVICE Value mirrored(int entry, const Value& value) {
    return (entry & 1 ? conjugate(value) : value) * Real(entry & 2 ? End::kPairWeight : 1);
  }

  WEFFT_DEVICE Value read(const Point& point) const { return load_as<Complex<Real>, Sweep>(arguments_, point); }
  WEFFT_DEVICE void write(const Point& point, const Value& value) const {
    store_scaled<Sweep>(arguments_, point, value);
  }

  /// Point `n` of the line, with the zeros that are not stored.
  WEFFT_DEVICE Value fetch(Place n) const {
    Value value{};
    if constexpr (In::kSelects) {
      const int entry = entry_of<In>(n);
      if (entry >= 0) value = read(in_compact_box(In::kIsHalfSphere ? entry >> 2 : entry));
      if constexpr (In::kIsHalfSphere) value = mirrored<In>(entry, value);
    } else if (In::kHead == In::kPoints || n.is_below(In::kHead)) {
      value = read(at(n));
    } else if (In::kTail > 0 && !n.is_below(In::kPoints - In::kTail)) {
      value = read(at(n.plus(In::kStored - In::kPoints)));
    }
    if constexpr (In::kNyquist == NyquistRule::split) {
      constexpr bool kIsHalfSpectrum = In::kIsHalf && In::kFormula == Formula::none;
      if (n.is(In::kNyquistIndex) || n.is(In::kDftLength - In::kNyquistIndex)) {
        value = (kIsHalfSpectrum ? real_part(value) : value) * Real(0.5);
      }
    }
    return weighted<In>(n, value);
  }

  WEFFT_DEVICE void put(Place n, const Value& unweighted) const {
    const Value value = weighted<Out>(n, unweighted);
    if constexpr (Out::kSelects) {
      const int entry = entry_of<Out>(n);
      if (entry >= 0)
        write(in_compact_box(Out::kIsHalfSphere ? entry >> 2 : entry),
              Out::kIsHalfSphere ? mirrored<Out>(entry, value) : value);
    } else if (Out::kHead == Out::kPoints || n.is_below(Out::kHead)) {
      write(at(n), Out::kNyquist == NyquistRule::zero && n.is(Out::kNyquistIndex) ? Value{} : value);
    } else if (Out::kTail > 0 && !n.is_below(Out::kPoints - Out::kTail)) {
      write(at(n.plus(Out::kStored - Out::kPoints)), value);
    }
  }

  /// Point `n` of the line reordered: its even points going up, and then the odd ones going down.
  template <bool kNegatesOdds>
  WEFFT_DEVICE Value evens_then_odds(Place n) const {
    if (n.is_below((In::kPoints + 1) / 2)) return fetch(n.doubled());
    const Value odd = fetch(n.doubled().taken_from(2 * In::kPoints - 1));
    return kNegatesOdds ? -odd : odd;
  }

  const typename Sweep::Arguments& arguments_;
  Point line_;
  Run run_ = {};
};

}  // namespace wefft::device
