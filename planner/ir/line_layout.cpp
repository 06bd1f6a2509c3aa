#include "planner/ir/line_layout.hpp"

#include "planner/ir/operator_sweeps.hpp"
#include "planner/ir/radices.hpp"

namespace wefft {
namespace {

// Loading a line from several pieces twice takes so many registers that, from this length on, a block would be alone.
constexpr Index kLeastBytesToShare = Index{48} << 10;

// The fastest dimensions of the loads and the stores. A selection's compact side has no lines, so the other counts.
std::pair<int, int> fastest_dims(const Sweep& sweep, int line_dim) {
  for (const MapForm* form : {&sweep.load_form, &sweep.store_form}) {
    if (form->is_held) return {form->fastest(line_dim), form->fastest(line_dim)};
  }
  const int loaded = sweep.load_form.fastest(sweep.store_form.fastest(line_dim));
  const int stored = sweep.store_form.fastest(loaded);
  if (selection_of(sweep.body) == nullptr) return {loaded, stored};
  const int expanded = walks_stored_box(sweep.body) ? stored : loaded;
  return {expanded, expanded};
}

// Whether only zeros and a change of index lie between the DFT and the operators.
template <class End>
bool is_plain(const std::optional<End>& end) {
  return !end ||
         (end->formula == Kind::none && !end->selection && end->nyquist != Nyquist::split && end->first_weight == 1);
}

Lines lines_beside_operators(const Sweep& sweep, const Apply& apply) {
  Lines lines = lines_of(transform_sweep(sweep, apply.before.has_value()));
  lines.count /= apply.fields_in_box();
  lines.widest_vector = 1;
  HeldFields& held = lines.held.emplace();
  held.before = apply.before ? apply.inputs() : 0;
  held.after = apply.after ? apply.outputs() : 0;
  held.points = static_cast<int>(ceil_div(apply.shape[lines.transform.dim], apply.element.is_complex ? 1 : 2));
  held.has_spare = apply.before && lines.shares_outputs;
  if (!apply.before || !apply.after) return lines;
  lines.shares_outputs = lines.shares_outputs || lines_of(transform_sweep(sweep, false)).shares_outputs;
  held.in_registers = held.most() == 1 && !lines.transform.is_real && apply.element.is_complex &&
                      is_smooth(lines.transform.length) && is_plain(apply.before->epilogue) &&
                      is_plain(apply.after->prologue);
  return lines;
}

// The layout that one transform needs for its radix steps.
SharedLayout transform_layout(const Lines& lines, const Tile& tile) {
  const auto length = static_cast<int>(tile.radix_product());
  const auto points = static_cast<int>(lines.transform.complex_length());
  SharedLayout layout;
  // Rader's method sorts rows there.
  layout.line_points = lines.shares_outputs || lines.shares_inputs || length < points || tile.looped ? points : 0;
  // The points of one line that fill a row of banks. With enough lines side by side, no two can collide.
  const Index bank_points = kBankRowBytes / lines.point_bytes() / (lines.has_rows() ? 1 : tile.lines);
  int done = 1;
  for (int step = 0; step + 1 < count(tile.radices); ++step) {
    const int group = done * tile.radices[step];
    const bool collides = tile.padded && !tile.looped && done < bank_points && tile.radices[step] % 2 == 0;
    layout.gaps.push_back(collides ? done : 0);
    layout.line_points = std::max(layout.line_points, length / group * (group + layout.gaps.back()));
    done = group;
  }
  // Threads that run across the lines must meet different banks too.
  if (lines.turns() && tile.padded && layout.line_points > 0) layout.line_points |= 1;
  layout.bytes = Index{layout.line_points} * tile.lines * lines.point_bytes();
  return layout;
}

// A convolution, and a kernel with operators, run the radices in reverse too.
SharedLayout two_way_layout(const Lines& lines, Tile tile) {
  SharedLayout layout = transform_layout(lines, tile);
  std::ranges::reverse(tile.radices);
  const SharedLayout reversed = transform_layout(lines, tile);
  layout.line_points = std::max(layout.line_points, reversed.line_points);
  layout.bytes = std::max(layout.bytes, reversed.bytes);
  return layout;
}

// A factor of the fastest axis has its neighbouring butterflies side by side, except where the first puts out rows.
void set_sides_of_factor(Lines& lines, const Sweep& sweep) {
  const Transform& transform = lines.transform;
  const bool has_rows = transform.factor->done == 1 && !sweep.load_form.is_held && !sweep.store_form.is_held;
  lines.contiguous = lines.contiguous && has_rows && (transform.is_transposed() || transform.factor->stays);
  lines.stores_contiguous =
      lines.stores_contiguous && has_rows && (!transform.is_transposed() || transform.factor->stays);
  lines.count *= transform.butterflies();
  lines.stride_bytes *= transform.butterflies();
  lines.cut = false;
}

}  // namespace

bool shares_outputs(const Transform& transform, const Epilogue* epilogue) {
  return (transform.complex_length() != transform.length && transform.direction == Direction::forward) ||
         (epilogue != nullptr && epilogue->reads_others());
}

bool loads_mirrors(const Transform& transform) {
  return transform.complex_length() != transform.length && transform.direction == Direction::backward;
}

bool moves_vectors(const MapForm& form, int dim, Index width) {
  if (form.missing || form.order.empty() || form.order.back() != dim || form.strides[dim].most != 1) return false;
  return form.piece_divisor % width == 0 && std::all_of(form.order.begin(), form.order.end() - 1, [&](int other) {
           return form.strides[other].divisor % width == 0;
         });
}

bool has_ragged_pieces(const MapForm& form) { return form.piece_divisor * form.element.bytes() % kSectorBytes != 0; }

const MapForm& leading_form(const Sweep& sweep) {
  if (const auto* apply = find_node<Apply>(sweep.body)) {
    return apply->before || apply->outputs() == 0 ? sweep.load_form : sweep.store_form;
  }
  if (selection_of(sweep.body) != nullptr) return walks_stored_box(sweep.body) ? sweep.store_form : sweep.load_form;
  const auto* transform = find_node<Transform>(sweep.body);
  if (transform == nullptr) return sweep.store_form;
  const auto [loaded, stored] = fastest_dims(sweep, transform->dim);
  return stored == transform->dim && loaded != stored ? sweep.load_form : sweep.store_form;
}

Lines lines_of(const Sweep& sweep) {
  if (const auto* apply = find_node<Apply>(sweep.body)) return lines_beside_operators(sweep, *apply);
  Lines lines{*find_node<Transform>(sweep.body), sweep.load_form.element.precision};
  const Transform& transform = lines.transform;
  const auto [loaded, stored] = fastest_dims(sweep, transform.dim);
  lines.contiguous = loaded == transform.dim;
  lines.stores_contiguous = stored == transform.dim;
  const int fastest = lines.stores_contiguous ? loaded : stored;
  const auto* prologue = find_node<Prologue>(sweep.body);
  lines.loads_parts = prologue != nullptr && prologue->is_half && prologue->is_real;
  const auto* epilogue = find_node<Epilogue>(sweep.body);
  lines.shares_outputs = shares_outputs(transform, epilogue);
  for (int dim = 0; dim < count(sweep.extents); ++dim) {
    if (dim != lines.transform.dim) lines.count *= sweep.extents[dim].most;
  }
  const MapForm& spectrum = lines.transform.direction == Direction::forward ? sweep.store_form : sweep.load_form;
  lines.cut = std::ranges::any_of(spectrum.cuts, [&](const Cut& cut) { return cut.dim == lines.transform.dim; });
  lines.ragged = lines.is_strided() && sweep.extents[fastest].divisor * lines.point_bytes() % kSectorBytes != 0;
  for (const MapForm* form : {&sweep.load_form, &sweep.store_form}) {
    lines.stride_bytes = std::max(lines.stride_bytes, form->strides[lines.transform.dim].most * form->element.bytes());
  }
  const Index width = kVectorBytes / lines.point_bytes();
  // The lines of a vector share their selection and their weights.
  const bool lines_differ = selection_of(sweep.body) != nullptr || (epilogue != nullptr && epilogue->weighted_rows);
  if (!lines.has_rows() && !lines_differ && moves_vectors(sweep.load_form, fastest, width) &&
      moves_vectors(sweep.store_form, fastest, width)) {
    lines.widest_vector = static_cast<int>(width);
  }
  if (transform.factor) set_sides_of_factor(lines, sweep);
  lines.shares_inputs = lines.cut && loads_mirrors(transform) && !sweep.store_form.is_held &&
                        transform.complex_length() * lines.point_bytes() >= kLeastBytesToShare;
  return lines;
}

SharedLayout shared_layout(const Lines& lines, const Tile& tile) {
  if (!lines.held)
    return convolves(lines.transform, tile) ? two_way_layout(lines, tile) : transform_layout(lines, tile);
  const HeldFields& held = *lines.held;
  Tile wide = tile;
  wide.lines *= tile.fields;
  SharedLayout layout = two_way_layout(lines, wide);
  const auto length = static_cast<int>(lines.transform.complex_length());
  if (!held.in_registers || lines.shares_outputs)
    layout.line_points = std::max({layout.line_points, held.points, length});
  layout.slabs = static_cast<int>(ceil_div(held.most(), Index{tile.blocks} * tile.fields)) + (held.has_spare ? 1 : 0);
  layout.bytes = Index{layout.line_points} * wide.lines * layout.slabs * lines.point_bytes();
  return layout;
}

int points_per_thread(const Tile& tile) {
  const Index length = tile.radix_product();
  if (tile.looped) return static_cast<int>(ceil_div(length, tile.threads_per_line));
  Index most = 1;
  for (int radix : tile.radices) most = std::max(most, radix * ceil_div(length / radix, tile.threads_per_line));
  return static_cast<int>(most);
}

}  // namespace wefft
