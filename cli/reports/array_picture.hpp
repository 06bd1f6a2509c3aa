// Draws one array as SVG elements, with a colour for each rank's part.
#pragma once

#include <string>

#include "planner/ir/distributed_array.hpp"

namespace wefft::cli {

/// A picture's size in pixels. Its top left corner is at the origin.
inline constexpr double kPictureWidth = 200;
inline constexpr double kPictureHeight = 190;
/// The size of the numbers and labels within it.
inline constexpr double kSmallFont = 10;

std::string colour_of(int rank, double brightness = 1);

struct ArrayPicture {
  std::string elements = {};
  /// What the picture leaves out, if anything.
  std::string remark = {};
};

/// `frame` gives, for each dimension, the length that fills the picture, so that a plan's pictures have one scale.
/// Of more than three axes, those that are split are shown. The text does not grow with the number of ranks.
ArrayPicture picture_of_boxes(const DistributedArray& array, const Extents& frame);

/// Draws a sphere's columns side by side. `column_dim` is the dimension that numbers them.
ArrayPicture picture_of_columns(const DistributedArray& array, const Extents& frame, int column_dim);

/// Draws the modes within the outline of their grid, with the zero mode in the middle.
ArrayPicture picture_of_modes(const std::vector<std::vector<WaveVector>>& lists, const Extents& frame);

}  // namespace wefft::cli
