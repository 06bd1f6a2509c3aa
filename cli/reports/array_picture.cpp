#include "cli/reports/array_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "cli/reports/svg.hpp"
#include "cli/reports/text_width.hpp"

namespace wefft::cli {
namespace {

constexpr double kSide = 124;
// The depth is drawn slanting: a pixel of it goes this far up, and as far to the right.
constexpr double kSlant = 0.36;
// A face with more blocks than this along an edge is drawn in this many steps each way.
constexpr Index kMostSteps = 16;
constexpr int kMostCubesAcross = 14;

// A `way` is one of the picture's three directions. A `face` has the number of the direction that it is normal to.
constexpr int kDown = 0;
constexpr int kDeep = 1;
constexpr int kRight = 2;
constexpr std::array kFaceBrightness{1.1, 1.0, 0.84};

// A point of the cuboid, in pixels along the three directions.
using Spot = std::array<double, 3>;

svg::Point on_page(const Spot& spot) {
  return {spot[kRight] + kSlant * spot[kDeep], spot[kDown] - kSlant * spot[kDeep]};
}

// The corners of the top, front or right face of the cuboid from `low` to `high`.
std::vector<svg::Point> face_corners(Spot low, Spot high, int face) {
  low[face] = high[face] = face == kRight ? high[face] : low[face];
  Spot second = low;
  Spot fourth = high;
  std::swap(second[(face + 1) % 3], fourth[(face + 1) % 3]);
  return {on_page(low), on_page(second), on_page(high), on_page(fourth)};
}

std::string rank_face(std::string_view style, const Spot& low, const Spot& high, int face, int rank) {
  return svg::polygon(style, face_corners(low, high, face), colour_of(rank, kFaceBrightness[face]));
}

// Writes the rank's number on a face, unless the face is too small.
std::string rank_number(const Spot& low, const Spot& high, int face, int rank) {
  const std::string number = std::to_string(rank);
  const double depth = kSlant * (high[kDeep] - low[kDeep]);
  const double number_width = text_width(number, kSmallFont) + 2;
  constexpr double kNumberHeight = 10;
  // The slanting edges of the top and the right face take room from a number's corners.
  const double width = face == kRight ? depth : high[kRight] - low[kRight] - (face == kDown ? kNumberHeight : 0);
  const double height = face == kDown ? depth : high[kDown] - low[kDown] - (face == kRight ? number_width : 0);
  if (width < number_width || height < kNumberHeight) return {};
  Spot middle;
  for (int way = 0; way < 3; ++way) middle[way] = (low[way] + high[way]) / 2;
  middle[face] = face == kRight ? high[face] : low[face];
  const auto [x, y] = on_page(middle);
  return svg::text("rank", {x, y + 3.6}, number);
}

std::string edge_label(const Spot& size, int way, std::string_view text) {
  Spot middle{size[kDown], 0, way == kDeep ? size[kRight] : 0};
  middle[way] = size[way] / 2;
  const auto [x, y] = on_page(middle);
  constexpr std::array<std::array<int, 3>, 3> kShiftsAndAngle{{{-6, 0, -90}, {14, 5, -45}, {0, 14, 0}}};
  const auto [right, down, angle] = kShiftsAndAngle[way];
  return svg::text("edge", {x + right, y + down}, text, angle);
}

// The dimension that one direction of the picture shows. A flat picture's depth is the batch, at a scale of 0.
struct Ruler {
  int dim = 0;
  double pixels_per_point = 0;
  std::string label = {};
};
using Rulers = std::array<Ruler, 3>;

Ruler ruler_of(int dim, const Extents& shape, const Extents& frame) {
  // A short axis is stretched, so that its parts can be seen.
  constexpr double kLeastShare = 0.45;
  const auto length = static_cast<double>(frame[dim]);
  const double share =
      std::max(kLeastShare, length / static_cast<double>(*std::max_element(frame.begin() + 1, frame.end())));
  return {dim, kSide * share / length, fmt::format("axis {}: {}", dim - 1, shape[dim])};
}

Spot spot_of(const Extents& point, const Rulers& rulers) {
  Spot spot;
  for (int way = 0; way < 3; ++way)
    spot[way] = static_cast<double>(point[rulers[way].dim]) * rulers[way].pixels_per_point;
  return spot;
}

// Labels the edges of an array of this shape, and moves it to the middle of the picture.
std::string framed(std::string elements, const Extents& shape, const Rulers& rulers) {
  constexpr double kLabelRoom = 16;
  const Spot size = spot_of(shape, rulers);
  for (int way = 0; way < 3; ++way) {
    if (rulers[way].dim != 0) elements += edge_label(size, way, rulers[way].label);
  }
  const auto [width, height] = on_page(size);
  return svg::moved({(kPictureWidth - width) / 2, (kPictureHeight - kLabelRoom - height) / 2}, elements);
}

bool is_crowded(const std::vector<Overlap>& owners, const Rulers& rulers) {
  return std::ranges::any_of(rulers, [&](const Ruler& ruler) {
    std::set<Index> starts;
    for (const Overlap& owner : owners) starts.insert(owner.box.lower[ruler.dim]);
    return count(starts) > kMostSteps;
  });
}

// Rounds the ends of the boxes up to the next step. They still cover the face, and those that become empty are dropped.
void coarsen(std::vector<Overlap>& owners, const Box& face) {
  for (Overlap& owner : owners) {
    for (int dim = 0; dim < count(face.extent); ++dim) {
      const Index length = face.extent[dim];
      const auto on_step = [&](Index point) {
        return face.lower[dim] + std::min(length, round_up(point - face.lower[dim], ceil_div(length, kMostSteps)));
      };
      const Index end = on_step(owner.box.lower[dim] + owner.box.extent[dim]);
      owner.box.lower[dim] = on_step(owner.box.lower[dim]);
      owner.box.extent[dim] = end - owner.box.lower[dim];
    }
  }
  std::erase_if(owners, [](const Overlap& owner) { return volume(owner.box) == 0; });
}

ArrayPicture draw_boxes(const DistributedArray& array, const Rulers& rulers) {
  ArrayPicture picture;
  std::string numbers;
  for (int face = 0; face < 3; ++face) {
    if (rulers[kDeep].dim == 0 && face != kDeep) continue;
    Box seen{Extents(array.shape.size()), Extents(array.shape.size(), 1)};
    for (int way = 0; way < 3; ++way) {
      if (way != face) seen.extent[rulers[way].dim] = array.shape[rulers[way].dim];
    }
    if (face == kRight) seen.lower[rulers[face].dim] = array.shape[rulers[face].dim] - 1;
    std::vector<Overlap> owners = owners_of(seen, array.shape, array.distribution);
    if (const int all = count(owners); is_crowded(owners, rulers)) {
      coarsen(owners, seen);
      if (count(owners) < all) picture.remark = "a sample of the ranks";
    }
    for (const auto& [rank, box] : owners) {
      Extents end = box.lower;
      for (int dim = 0; dim < count(end); ++dim) end[dim] += box.extent[dim];
      picture.elements += rank_face("block", spot_of(box.lower, rulers), spot_of(end, rulers), face, rank);
      numbers += rank_number(spot_of(box.lower, rulers), spot_of(end, rulers), face, rank);
    }
  }
  picture.elements = framed(picture.elements + numbers, array.shape, rulers);
  return picture;
}

}  // namespace

std::string colour_of(int rank, double brightness) {
  // By the golden angle, ranks near each other in any direction of a grid get hues far apart.
  constexpr double kTurn = 2 * std::numbers::pi;
  const double hue = kTurn * (0.58 + rank * (2 - std::numbers::phi));
  const double middle = rank % 8 < 4 ? 176 : 200;
  std::string colour = "#";
  for (int channel = 0; channel < 3; ++channel) {
    const double level = brightness * (middle + 0.72 * (255 - middle) * std::cos(hue - kTurn * channel / 3));
    colour += fmt::format("{:02x}", static_cast<int>(std::min(255.0, level)));
  }
  return colour;
}

ArrayPicture picture_of_boxes(const DistributedArray& array, const Extents& frame) {
  std::vector<int> dims = natural_order(count(array.shape));
  dims.erase(dims.begin());
  const auto ruler = [&](int place) { return ruler_of(dims[place], array.shape, frame); };
  if (dims.size() == 1) {
    // One axis is drawn as a strip, with the batch down its side.
    return draw_boxes(
        array, {Ruler{0, kSide / 4 / static_cast<double>(std::max<Index>(1, array.shape.front()))}, Ruler(), ruler(0)});
  }
  if (dims.size() == 2) return draw_boxes(array, {ruler(0), Ruler(), ruler(1)});
  std::stable_partition(dims.begin(), dims.end(),
                        [&](int dim) { return !is_whole(array.shape, array.distribution, dim); });
  std::sort(dims.begin(), dims.begin() + 3);
  ArrayPicture picture = draw_boxes(array, {ruler(0), ruler(1), ruler(2)});
  if (dims.size() > 3 && !is_whole(array.shape, array.distribution, dims[3]))
    picture.remark = "at index 0 of the other axes";
  return picture;
}

ArrayPicture picture_of_columns(const DistributedArray& array, const Extents& frame, int column_dim) {
  int along = column_dim == 1 ? 2 : 1;
  for (int dim = 1; dim < count(array.shape); ++dim) {
    if (dim != column_dim && array.shape[dim] > 1) along = dim;
  }
  const Index columns = array.shape[column_dim];
  const Ruler across{column_dim, kSide * (1 + kSlant) / static_cast<double>(columns),
                     fmt::format("columns: {}", columns)};
  return draw_boxes(array, {ruler_of(along, array.shape, frame), Ruler(), across});
}

ArrayPicture picture_of_modes(const std::vector<std::vector<WaveVector>>& lists, const Extents& frame) {
  const Rulers rulers{ruler_of(1, frame, frame), ruler_of(2, frame, frame), ruler_of(3, frame, frame)};
  int reach = 0;
  for (const std::vector<WaveVector>& list : lists) {
    for (const WaveVector& mode : list)
      reach = std::max({reach, std::abs(mode[0]), std::abs(mode[1]), std::abs(mode[2])});
  }
  const Index step = ceil_div(2 * Index{reach} + 1, kMostCubesAcross);

  // A cube has the owner of its first mode. The keys sort the cubes from far to near, so that nearer ones are drawn
  // over.
  using Cube = std::array<Index, 3>;
  std::map<Cube, std::pair<WaveVector, int>> cubes;
  for (int rank = 0; rank < count(lists); ++rank) {
    for (const WaveVector& mode : lists[rank]) {
      const auto place = [&](int way) { return (Index{mode[way]} + reach) / step; };
      auto& owner = cubes.try_emplace({-place(kDown), -place(kDeep), place(kRight)}, mode, rank).first->second;
      owner = std::min(owner, {mode, rank});
    }
  }

  ArrayPicture picture{.remark = step == 1 ? "" : fmt::format("in cubes of {0}x{0}x{0} modes", step)};
  for (const auto& [cube, owner] : cubes) {
    Extents low(frame.size());
    for (int way = 0; way < 3; ++way)
      low[way + 1] = (way == kRight ? cube[way] : -cube[way]) * step - reach + frame[way + 1] / 2;
    const Extents high{0, low[1] + step, low[2] + step, low[3] + step};
    for (int face = 0; face < 3; ++face) {
      Cube nearer = cube;
      ++nearer[face];
      if (!cubes.contains(nearer))
        picture.elements += rank_face("cube", spot_of(low, rulers), spot_of(high, rulers), face, owner.second);
    }
  }
  for (int face = 0; face < 3; ++face)
    picture.elements += svg::polygon("outline", face_corners({}, spot_of(frame, rulers), face), "none");
  picture.elements = framed(picture.elements, frame, rulers);
  return picture;
}

}  // namespace wefft::cli
