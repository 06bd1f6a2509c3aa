// The types of an operator's arguments, which are the same on the host and in a kernel.
#pragma once

#ifndef WEFFT_DEVICE  // a kernel has templates/standard_library.cuh instead
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#endif

namespace wefft::op {

/// The point at which an operator in real space is called.
template <int kAxes>
struct Point {
  /// The point's index in the whole array, after padding. Along the axis of a line operator it is 0.
  std::array<std::int64_t, kAxes> index;
  /// The shape of the whole array.
  std::array<std::int64_t, kAxes> shape;
  /// The member of the batch that the point belongs to.
  std::int64_t member;
};

/// The mode at which an operator in spectral space is called. For a sphere, `index` and `shape` refer to its grid.
template <int kAxes>
struct Mode : Point<kAxes> {
  /// The signed wavenumbers, as `Layout::wavenumbers` or a sphere's list has them. An untransformed axis has 0.
  std::array<double, kAxes> k;
  /// How many modes of the full spectrum this one stands for: 2 if a half spectrum omits its mirror image, or else 1.
  double weight;
};

/// A view of all points along one axis, which a line operator works on.
template <class T, int kAxis>
struct Line {
  T* first;
  std::int64_t points;
  std::int64_t stride;

  constexpr std::int64_t size() const { return points; }
  constexpr T& operator[](std::int64_t index) const { return first[index * stride]; }
};

/// The fields of an operator that takes none. `T` is the type that they would have.
template <class T>
using NoFields = std::array<T, 0>;

/// A table whose entries the operator picks.
template <class T>
struct Lookup {
  const T* entries;
  std::int64_t length;

  constexpr std::int64_t size() const { return length; }
  /// An index out of range gives NaN.
  constexpr T operator[](std::int64_t index) const {
    return index >= 0 && index < length ? entries[index] : T(std::numeric_limits<float>::quiet_NaN());
  }
};

/// What one point adds to a sum that has bins. With an index out of range it adds nothing.
template <class T>
struct Bin {
  std::int64_t index = -1;
  T share = {};
};

/// The largest value so far. Unlike `std::max`, it keeps a NaN.
class Max {
 public:
  constexpr void raise(double candidate) {
    if (candidate > value_ || candidate != candidate) value_ = candidate;
  }
  constexpr double value() const { return value_; }

 private:
  double value_ = -std::numeric_limits<double>::infinity();
};

/// The smallest value so far. Unlike `std::min`, it keeps a NaN.
class Min {
 public:
  constexpr void lower(double candidate) {
    if (candidate < value_ || candidate != candidate) value_ = candidate;
  }
  constexpr double value() const { return value_; }

 private:
  double value_ = std::numeric_limits<double>::infinity();
};

/// The generator Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). It gives 128 random bits for each counter.
constexpr std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::uint64_t key) {
  auto low_key = static_cast<std::uint32_t>(key);
  auto high_key = static_cast<std::uint32_t>(key >> 32);
  for (int turn = 0; turn < 10; ++turn, low_key += 0x9E3779B9U, high_key += 0xBB67AE85U) {
    const std::uint64_t first = std::uint64_t{0xD2511F53U} * counter[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * counter[2];
    counter = {static_cast<std::uint32_t>(second >> 32) ^ counter[1] ^ low_key, static_cast<std::uint32_t>(second),
               static_cast<std::uint32_t>(first >> 32) ^ counter[3] ^ high_key, static_cast<std::uint32_t>(first)};
  }
  return counter;
}

/// Random numbers that depend only on the seed, the point's global index and its member, and so on no decomposition.
class Random {
 public:
  template <int kAxes>
  constexpr Random(const Point<kAxes>& at, std::uint64_t seed)
      : seed_(seed), member_(static_cast<std::uint32_t>(at.member)) {
    std::int64_t place = 0;
    for (unsigned axis = 0; axis < kAxes; ++axis) place = place * at.shape[axis] + at.index[axis];
    place_ = static_cast<std::uint64_t>(place);
  }

  /// The next number, from 0 up to but not including 1.
  constexpr double uniform() { return next_pair()[0]; }
  /// The next number from the standard normal distribution.
  double normal() {
    const std::array<double, 2> pair = next_pair();
    return std::sqrt(-2 * std::log(1 - pair[0])) * std::cos(6.283185307179586 * pair[1]);
  }

 private:
  constexpr std::array<double, 2> next_pair() {
    const std::array<std::uint32_t, 4> bits = philox(
        {static_cast<std::uint32_t>(place_), static_cast<std::uint32_t>(place_ >> 32), member_, draws_++}, seed_);
    return {bits[0] * 0x1p-32 + (bits[1] >> 11) * 0x1p-53, bits[2] * 0x1p-32 + (bits[3] >> 11) * 0x1p-53};
  }

  std::uint64_t seed_;
  std::uint64_t place_ = 0;
  std::uint32_t member_;
  std::uint32_t draws_ = 0;
};

// Declaring an argument with one of these types gives it that `Role`. `T` is a real or complex number, or a
// `std::array` of them. For an array that a line operator reads along its axis, `T` is a `Line` of constant numbers.

template <class T, int kAxis>
using Table = const T&;
template <class T>
using Field = const T&;
template <class T>
using BatchField = const T&;
template <class T>
using State = T&;
template <class T>
using DeviceValue = const T&;
/// A sum starts at zero in each call, and the operator adds its point's share. For bins, `T` is a `Bin`.
template <class T>
using Sum = T&;
template <class T>
using RankSum = T&;
template <class T>
using BatchSum = T&;
template <class T, int kAxis>
using Scratch = Line<T, kAxis>;

}  // namespace wefft::op
