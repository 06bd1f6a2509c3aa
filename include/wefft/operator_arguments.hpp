// The types of an operator's arguments, which are the same on the host and in a kernel.
#pragma once

#ifndef WEFFT_DEVICE  // a kernel has templates/standard_library.cuh instead
#include <array>
#include <cstdint>
#endif

namespace wefft::op {

/// Where an operator in real space is.
template <int kAxes>
struct Point {
  /// Global, and after padding. Along the axis of a line operator it is 0.
  std::array<std::int64_t, kAxes> index;
  /// Of the whole array.
  std::array<std::int64_t, kAxes> shape;
  /// Of the batch.
  std::int64_t member;
};

/// Where an operator in spectral space is. A sphere's mode has the index and the shape of the grid that it wraps onto.
template <int kAxes>
struct Mode : Point<kAxes> {
  /// The signed wavenumbers, as `Layout::wavenumbers` or a sphere's list has them. 0 along an untransformed axis.
  std::array<double, kAxes> k;
  /// The modes of the whole spectrum that it stands for: 2 if a half spectrum leaves out its mirror image, or else 1.
  double weight;
};

/// All points along one axis.
template <class T, int kAxis>
struct Line {
  T* first;
  std::int64_t points;
  std::int64_t stride;

  constexpr std::int64_t size() const { return points; }
  constexpr T& operator[](std::int64_t index) const { return first[index * stride]; }
};

// These name an argument's `Role`. `T` is a real or complex number, or a `std::array` of them; for what a line operator
// reads along its axis, a `Line` of constant numbers.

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
