// Writes the SVG of a plan's figure and of a tuning sweep's plots. Lengths are in pixels, and y grows downwards.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wefft::cli {

/// Makes text safe within HTML and SVG, in attributes too.
std::string escaped(std::string_view text);

/// Each function returns one element. A `style` names its CSS classes, and a `tip` shows under the mouse.
namespace svg {

struct Point {
  double x = 0;
  double y = 0;
};

/// The text is turned clockwise by `degrees`.
std::string text(std::string_view style, Point at, std::string_view words, int degrees = 0);
std::string line(std::string_view style, const std::vector<Point>& points, std::string_view tip = {});
std::string polygon(std::string_view style, const std::vector<Point>& corners, std::string_view colour);
std::string circle(std::string_view style, Point centre, double radius, std::string_view tip);
/// Moves the origin of `elements` to `origin`.
std::string moved(Point origin, std::string_view elements);

/// A picture within an HTML page, whose style sheet and width it takes.
std::string embedded(Point size, std::string_view description, std::string_view elements);
/// A file of its own, on a white background.
std::string document(Point size, std::string_view title, std::string_view style_sheet, std::string_view elements);

}  // namespace svg
}  // namespace wefft::cli
