// The types of an operator's arguments, which are the same on the host and in a kernel.
#pragma once

#ifndef WEFFT_DEVICE  // a kernel has templates/standard_library.cuh instead
#include <array>
#include <cstdint>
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

// Declaring an argument with one of these types gives it that `Role`. `T` is a real or complex number, or a
// `std::array` of them. For an array that a line operator reads along its axis, `T` is a `Line` of constant numbers.

template <class T, int kAxis>
using Table = const T&;
template <class T>
using Field = const T&;
template <class T>
using BatchField = const T&;
/// A sum starts at zero in each call, and the operator adds its point's share.
template <class T>
using Sum = T&;
template <class T>
using RankSum = T&;
template <class T>
using BatchSum = T&;
template <class T, int kAxis>
using Scratch = Line<T, kAxis>;

}  // namespace wefft::op
