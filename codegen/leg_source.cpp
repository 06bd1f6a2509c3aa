#include "codegen/leg_source.hpp"

#include <fmt/ranges.h>

#include <cctype>

namespace wefft {
namespace {

// The line's number gives the other coordinates. From those follow its point in the array, and its outputs' places
// among the next leg's lines.
void write_place(SourceText& out, const Sweep& sweep, const Brick& brick, int leg, Index lines) {
  const int width = sweep.tile.lines;
  out.line("static WEFFT_DEVICE bool place(const Arguments& a, Count tile, unsigned line, Point& p) {{");
  out.line("const bool has_line = line < {};", lines);
  std::vector<std::string> next_line{"0"};
  for (int coordinate : brick.coordinates) {
    if (coordinate == leg) continue;
    out.line("const unsigned c{} = take_digit(line, {}U);", coordinate, brick.extent(coordinate, leg, width));
    if (coordinate != leg + 1)
      next_line.push_back(fmt::format("c{} * {}", coordinate, line_step(brick, coordinate, leg + 1, width)));
  }
  out.line("bool inside = locate(a, tile * {} + c{}, p);", width, brick.across());
  // A brick has room for all planes of a sphere's grid, so that k-points share the kernel.
  if (const Selection* selection = legs_of(sweep.body)[leg].selection(); selection && selection->key_dim)
    out.line("inside = inside && c{} < a.keys;", 1 - leg);
  for (int other = 0; other < brick.across(); ++other) {
    const Transform& transform = brick.legs[other].lines.transform;
    const int dim = transform.dim;
    if (other == leg) continue;
    if (!transform.factor) {
      out.line("p.at[{}] = c{};", dim, other);
    } else if ((other > leg) != transform.is_transposed()) {
      out.line("p.at[{}] += Index(c{}) * {};", dim, other, sweep.extents[dim].most);
    } else {
      out.line("p.at[{0}] = after_radix_step<Count, {1}, {2}>(p.at[{0}], c{3});", dim, transform.factor->done,
               transform.length, other);
    }
  }
  if (leg + 1 < brick.across()) {
    out.line("p.next_line = {};", fmt::join(next_line, " + "));
    out.line("p.next_index = c{};", leg + 1);
  }
  out.line("return has_line && inside;");
  out.line("}}");
}

}  // namespace

void write_leg(SourceText& out, const Sweep& sweep, const KernelShape& shape, int part) {
  Brick brick = brick_of(sweep);
  if (part >= brick.across()) brick = brick.reversed();
  const int leg = part % brick.across();
  const LegLayout& own = shape.brick.legs[part];
  const std::string_view name = shape.parts[part].name;
  const auto write_inputs = [&](const LegLayout& layout) {
    out.line("static constexpr unsigned kBlockLines = {}, kLineStride = {}, kPointStride = {};", layout.block_lines,
             layout.line_stride, layout.point_stride);
  };
  out.line("static constexpr int kRounds = {}, kScratchStart = {};", own.rounds, own.scratch_start);
  write_inputs(own);
  out.line("static WEFFT_DEVICE const Arguments& own(const KernelArguments& a) {{ return a.{}{}; }}",
           static_cast<char>(std::tolower(name.front())), name.substr(1));
  write_place(out, sweep, brick, leg, own.lines);
  if (leg > 0) {
    out.line("static WEFFT_DEVICE const Source* source(const Arguments&, const Point& p) {{");
    out.line("return received_point<{}>(p, p.at[kDim]);", name);
    out.line("}}");
  }
  if (leg + 1 == brick.across()) return;
  out.line("struct Next {{");
  write_inputs(shape.brick.legs[part + 1]);
  out.line("static constexpr unsigned kLinesPerPoint = {};", line_step(brick, leg, leg + 1, sweep.tile.lines));
  out.line("}};");
  out.line("static WEFFT_DEVICE Target* target(const Arguments&, const Point& p) {{");
  out.line("return sent_point<{}>(p, p.at[kDim]);", name);
  out.line("}}");
}

}  // namespace wefft
