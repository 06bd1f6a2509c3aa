#include "cli/reports/svg.hpp"

#include <fmt/format.h>

namespace wefft::cli {

std::string escaped(std::string_view text) {
  std::string safe;
  for (char letter : text) {
    switch (letter) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      default: safe += letter;
    }
  }
  return safe;
}

namespace svg {
namespace {

std::string element(std::string_view tag, std::string_view style, std::string_view attributes,
                    std::string_view content) {
  const std::string start = fmt::format(R"(<{} class="{}" {})", tag, style, attributes);
  return content.empty() ? start + "/>" : fmt::format("{}>{}</{}>", start, content, tag);
}

std::string points_attribute(const std::vector<Point>& points) {
  std::string list;
  for (const auto [x, y] : points) list += fmt::format("{}{:.1f},{:.1f}", list.empty() ? "" : " ", x, y);
  return fmt::format(R"(points="{}")", list);
}

std::string title_of(std::string_view words) { return words.empty() ? "" : "<title>" + escaped(words) + "</title>"; }

}  // namespace

std::string text(std::string_view style, Point at, std::string_view words, int degrees) {
  std::string place = fmt::format(R"(x="{:.1f}" y="{:.1f}")", at.x, at.y);
  if (degrees != 0) place += fmt::format(R"svg( transform="rotate({} {:.1f} {:.1f})")svg", degrees, at.x, at.y);
  return element("text", style, place, escaped(words));
}

std::string line(std::string_view style, const std::vector<Point>& points, std::string_view tip) {
  return element("polyline", style, points_attribute(points), title_of(tip));
}

std::string polygon(std::string_view style, const std::vector<Point>& corners, std::string_view colour) {
  return element("polygon", style, fmt::format(R"({} fill="{}")", points_attribute(corners), colour), "");
}

std::string circle(std::string_view style, Point centre, double radius, std::string_view tip) {
  return element("circle", style, fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="{}")", centre.x, centre.y, radius),
                 title_of(tip));
}

std::string moved(Point origin, std::string_view elements) {
  return fmt::format("<g transform=\"translate({:.1f} {:.1f})\">{}</g>\n", origin.x, origin.y, elements);
}

std::string embedded(Point size, std::string_view description, std::string_view elements) {
  return fmt::format(R"(<svg viewBox="0 0 {:g} {:g}" role="img" aria-label="{}">{}</svg>)", size.x, size.y,
                     escaped(description), elements);
}

std::string document(Point size, std::string_view title, std::string_view style_sheet, std::string_view elements) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:g}" height="{1:g}" viewBox="0 0 {0:g} {1:g}" role="img">
{2}
<style>{3}</style>
<rect width="100%" height="100%" fill="#fff"/>
{4}</svg>
)",
      size.x, size.y, title_of(title), style_sheet, elements);
}

}  // namespace svg
}  // namespace wefft::cli
