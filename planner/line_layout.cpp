#include "planner/line_layout.hpp"

#include <algorithm>

namespace wefft {
namespace {

constexpr Index kBankRowBytes = 128;

}  // namespace

bool moves_vectors(const MapForm& form, int dim, Index width) {
  if (form.order.empty() || form.order.back() != dim || form.strides[dim].most != 1) return false;
  return form.piece_divisor % width == 0 && std::all_of(form.order.begin(), form.order.end() - 1, [&](int other) {
           return form.strides[other].divisor % width == 0;
         });
}

Lines lines_of(const Sweep& sweep) {
  Lines lines{*find_node<Transform>(sweep.body), sweep.load_form.element.precision};
  // Only the rank's own side is sure to have whole lines.
  const int fastest = (sweep.reach == Reach::loads ? sweep.store_form : sweep.load_form).order.back();
  lines.contiguous = fastest == lines.transform.dim;
  for (int dim = 0; dim < count(sweep.extents); ++dim) {
    if (dim != lines.transform.dim) lines.count *= sweep.extents[dim].most;
  }
  const MapForm& spectrum = lines.transform.direction == Direction::forward ? sweep.store_form : sweep.load_form;
  lines.cut = std::any_of(spectrum.cuts.begin(), spectrum.cuts.end(),
                          [&](const Cut& cut) { return cut.dim == lines.transform.dim; });
  lines.ragged = !lines.contiguous && sweep.extents[fastest].divisor * lines.point_bytes() % kSectorBytes != 0;
  for (const MapForm* form : {&sweep.load_form, &sweep.store_form}) {
    lines.stride_bytes = std::max(lines.stride_bytes, form->strides[lines.transform.dim].most * form->element.bytes());
  }
  const Index width = kVectorBytes / lines.point_bytes();
  if (!lines.contiguous && moves_vectors(sweep.load_form, fastest, width) &&
      moves_vectors(sweep.store_form, fastest, width)) {
    lines.widest_vector = static_cast<int>(width);
  }
  return lines;
}

SharedLayout shared_layout(const Lines& lines, const Tile& tile) {
  const auto length = static_cast<int>(lines.transform.complex_length());
  const bool untangles =
      lines.transform.is_real && lines.transform.length % 2 == 0 && lines.transform.direction == Direction::forward;
  SharedLayout layout;
  layout.line_points = untangles ? length : 0;
  // The points of one line that fill a row of banks. With enough lines side by side, no two can collide.
  const Index bank_points = kBankRowBytes / lines.point_bytes() / (lines.contiguous ? 1 : tile.lines);
  int done = 1;
  for (int stage = 0; stage + 1 < count(tile.radices); ++stage) {
    const int group = done * tile.radices[stage];
    const bool collides = tile.padded && done < bank_points && tile.radices[stage] % 2 == 0;
    layout.gaps.push_back(collides ? done : 0);
    layout.line_points = std::max(layout.line_points, length / group * (group + layout.gaps.back()));
    done = group;
  }
  layout.bytes = Index{layout.line_points} * tile.lines * lines.point_bytes();
  return layout;
}

int points_per_thread(const Lines& lines, const Tile& tile) {
  Index most = 1;
  for (int radix : tile.radices) {
    most = std::max(most, radix * ceil_div(lines.transform.complex_length() / radix, tile.threads_per_line));
  }
  return static_cast<int>(most);
}

}  // namespace wefft
