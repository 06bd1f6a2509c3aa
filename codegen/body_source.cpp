// The constants that describe a sweep's body and tile to its template.
#include <fmt/ranges.h>
#include <array>

#include "codegen/long_convolution_source.hpp"
#include "codegen/operator_source.hpp"
#include "codegen/sweep_source.hpp"
#include "codegen/twiddles.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/ir/radices.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

void write_end(SourceText& out, std::string_view name, const LineEnd* end, bool reads_others) {
  if (end == nullptr) return out.line("using {} = WholeLine;", name);
  out.line("struct {} : WholeLine {{", name);
  out.line("static constexpr Formula kFormula = Formula::{};", name_of(end->formula));
  out.line("static constexpr Index kDftLength = {}, kPoints = {}, kStored = {}, kHead = {}, kTail = {};",
           end->dft_length, end->points, end->stored, end->head, end->tail);
  out.line("static constexpr bool kIsHalf = {}, kIsReal = {}, kReadsOthers = {};", end->is_half, end->is_real,
           reads_others);
  out.line("static constexpr double kFirstWeight = {}, kLastWeight = {}, kPairWeight = {};", end->first_weight,
           end->last_weight, end->pair_weight);
  out.line("static constexpr Index kLast = {};", end->last);
  if (const auto& rows = end->weighted_rows)
    out.line("static constexpr Index kFirstRow = {}, kLastRow = {};", rows->front(), rows->back());
  if (end->nyquist) {
    out.line("static constexpr NyquistRule kNyquist = NyquistRule::{};", name_of(*end->nyquist));
    out.line("static constexpr Index kNyquistIndex = {};", end->nyquist_index);
  }
  if (const Selection* selection = end->selection.get()) {
    out.line("static constexpr bool kSelects = true, kHasEntries = {}, kIsHalfSphere = {};", selection->has_entries,
             selection->is_half_sphere);
    out.line("static constexpr int kKeyDim = {};", selection->key_dim.value_or(0));
  }
  out.line("}};");
}

// Whether the real side of a real transform is whole pairs of neighbours in memory.
bool has_real_pairs(const Sweep& sweep, const Transform& transform) {
  const bool forward = transform.direction == Direction::forward;
  const MapForm& form = forward ? sweep.load_form : sweep.store_form;
  const LineEnd* end =
      forward ? static_cast<const LineEnd*>(find_node<Prologue>(sweep.body)) : find_node<Epilogue>(sweep.body);
  return transform.is_real && !transform.factor && !form.element.is_complex &&
         (form.element.wire == Wire::full || form.element.wire == Wire::bf16) &&
         (form.is_held ? form.piece_divisor % 2 == 0 : moves_vectors(form, transform.dim, 2)) &&
         (end == nullptr || end->formula == Kind::none || !forward);
}

void write_radices(SourceText& out, const Lines& lines, const Tile& tile, Index first_twiddle) {
  std::vector<int> gaps = shared_layout(lines, tile).gaps;
  gaps.push_back(0);
  out.line("static constexpr int kRadices[] = {{{}}}, kGaps[] = {{{}}}, kFirstTwiddle = {};",
           fmt::join(tile.radices, ", "), fmt::join(gaps, ", "), first_twiddle);
}

void write_method(SourceText& out, const KernelPart& part, const Lines& lines) {
  const Transform& transform = lines.transform;
  Tile tile = part.sweep.tile;
  constexpr std::array kClasses{"Stockham", "Rader", "Bluestein", "Looped", "Filtered"};
  out.line("using Fft = {}<{}>;", kClasses.at(static_cast<int>(method_of(transform, tile))), part.name);
  write_radices(out, lines, tile, 0);
  if (!convolves(transform, tile)) return;
  const Index real_twiddles = transform.complex_length() == transform.length ? 0 : transform.complex_length();
  const Index first_twiddle = step_twiddle_count(tile) + real_twiddles;
  std::ranges::reverse(tile.radices);
  out.line("static constexpr int kCyclicLength = {};", tile.radix_product());
  out.line("struct Reversed {{");
  write_radices(out, lines, tile, first_twiddle);
  out.line("}};");
}

void write_factor(SourceText& out, const KernelPart& part, const Transform& transform) {
  out.line("using Ends = {}<{}{}>;", transform.factor ? "FactorEnds" : "LineEnds", part.name,
           transform.has_chirp() ? fmt::format(", ChirpEnds<{}>", part.name) : "");
  if (!transform.factor) return;
  const Factor& factor = *transform.factor;
  out.line("struct Factor {{");
  out.line("static constexpr Index kWhole = {}, kDone = {}, kResidues = {}, kButterflies = {};", factor.whole,
           factor.done, factor.residues(), transform.butterflies());
  out.line("static constexpr Index kLength = {}, kOutputs = {}, kRealFactor = {};", transform.length,
           transform.is_real ? transform.length / 2 + 1 : transform.length, factor.real_factor);
  out.line("static constexpr bool kIsTransposed = {}, kStays = {}, kHasTable = {};", factor.is_transposed, factor.stays,
           has_factor_table(part.sweep));
  out.line("}};");
  write_long_convolution(out, transform);
}

// Only plain loads from the rank's own memory are worth asking for early.
bool can_prefetch(const Sweep& sweep, const Transform& transform) {
  const MapForm& form = sweep.load_form;
  return !form.is_held && !form.missing && form.most_pieces() == 1 && sweep.reach != Reach::loads &&
         find_node<Prologue>(sweep.body) == nullptr && !transform.has_chirp() &&
         !(transform.is_transposed() && transform.factor->real_factor > 0);
}

void write_transform_constants(SourceText& out, const KernelPart& part) {
  const Sweep& sweep = part.sweep;
  const Lines lines = lines_of(sweep);
  const Transform& transform = lines.transform;
  const Tile& tile = sweep.tile;
  const bool forward = transform.direction == Direction::forward;
  out.line("static constexpr int kDim = {}, kLength = {}, kRealLength = {};", transform.dim, transform.complex_length(),
           transform.is_real ? transform.length : 0);
  // With one butterfly, a thread has a whole line, so the two sides cannot differ in how threads run.
  out.line("static constexpr bool kForward = {}, kContiguous = {}, kStoresContiguous = {}, kRealPairs = {};", forward,
           lines.contiguous, tile.radices.size() > 1 || tile.looped ? lines.stores_contiguous : lines.contiguous,
           has_real_pairs(sweep, transform));
  out.line("static constexpr bool kStoresMirrors = {}, kSharesInputs = {}, kFilters = {};",
           lines.cut && transform.is_real && forward, lines.shares_inputs, transform.filters());
  out.line("static constexpr int kRadixSteps = {}, kPrefetch = {};", tile.radices.size(),
           can_prefetch(sweep, transform) ? tile.prefetch : 0);
  write_method(out, part, lines);
  write_factor(out, part, transform);
  out.line("static constexpr int kLines = {}, kThreadsPerLine = {}, kPointsPerThread = {};", tile.lines,
           tile.threads_per_line, points_per_thread(tile));
  out.line("static constexpr int kLinePoints = {}, kStepTwiddles = {};",
           std::max(shared_layout(lines, tile).line_points, part.shape.line_points), step_twiddle_count(tile));
}

}  // namespace

void write_body_constants(SourceText& out, const KernelPart& part) {
  const Sweep& sweep = part.sweep;
  const SweepShape& shape = part.shape;
  const auto write_ends = [&] {
    const auto* epilogue = find_node<Epilogue>(sweep.body);
    write_end(out, "In", find_node<Prologue>(sweep.body), false);
    write_end(out, "Out", epilogue, epilogue != nullptr && epilogue->reads_others());
  };
  switch (shape.kind) {
    case SweepKind::copy_rows:
      return out.line("static constexpr int kVectorsPerThread = {};", shape.items_per_block / shape.threads);
    case SweepKind::copy_segments: {
      const Index team = shape.threads / shape.items_per_block;
      return out.line("static constexpr int kTeamThreads = {}, kVectorsPerThread = {}, kStoredWidth = {};", team,
                      kSegmentRounds, shape.walk.back().step / (team * kSegmentRounds));
    }
    case SweepKind::copy_transposed:
      return out.line("static constexpr int kTileSide = {}, kLoadedDim = {}, kStoredDim = {};",
                      transposed_side(sweep.load_form.element.widened().bytes()), sweep.load_form.order.back(),
                      sweep.store_form.order.back());
    case SweepKind::epilogue:
    case SweepKind::prologue:
      out.line("static constexpr int kDim = {}, kVectorsPerThread = {};", first_end_of(sweep.body)->dim,
               shape.items_per_block / shape.threads);
      return write_ends();
    case SweepKind::symmetrize: {
      const Symmetrize& symmetrize = *find_node<Symmetrize>(sweep.body);
      out.line("static constexpr int kRealDim = {};", symmetrize.dims.back());
      out.line("static constexpr Real kWeight = {};", symmetrize.weight);
      return out.line("static constexpr Index kRealLength = {};", symmetrize.real_length);
    }
    case SweepKind::reverse_digits: {
      const DigitReversal& digits = *find_node<DigitReversal>(sweep.body);
      out.line("static constexpr int kDim = {}, kTileSide = {};", digits.dim, swapped_side(digits));
      return out.line("static constexpr Index kOuter = {}, kMiddle = {};", digits.outer, digits.middle);
    }
    case SweepKind::untangle: {
      const Untangle& untangle = *find_node<Untangle>(sweep.body);
      out.line("static constexpr int kDim = {};", untangle.dim);
      out.line("static constexpr Index kPairs = {};", untangle.pairs);
      return out.line("static constexpr bool kForward = {};", untangle.direction == Direction::forward);
    }
    case SweepKind::transform: write_transform_constants(out, part); return write_ends();
    case SweepKind::on_points:
    case SweepKind::on_lines:
    case SweepKind::between_transforms: return write_operator_constants(out, sweep, shape);
  }
}

}  // namespace wefft
