// One array with a colour for each rank's part, as SVG elements.
#pragma once

#include <string>

#include "planner/ir/distributed_array.hpp"

namespace wefft::cli {

/// A picture fills this much, from the origin.
inline constexpr double kPictureWidth = 200;
inline constexpr double kPictureHeight = 190;

std::string colour_of(int rank, double brightness = 1);

struct ArrayPicture {
  std::string elements;
  /// What the picture leaves out, if anything.
  std::string remark = {};
};

/// `frame` has, by dimension, the length that fills the picture, so that the pictures of one plan have one scale.
/// Of more than three axes it shows those that are split. Its size does not grow with the number of ranks.
ArrayPicture picture_of_boxes(const DistributedArray& array, const Extents& frame);

/// A sphere's columns side by side, which `column_dim` counts.
ArrayPicture picture_of_columns(const DistributedArray& array, const Extents& frame, int column_dim);

/// The modes within the outline of their grid, with the zero mode in the middle.
ArrayPicture picture_of_modes(const std::vector<std::vector<WaveVector>>& lists, const Extents& frame);

}  // namespace wefft::cli
