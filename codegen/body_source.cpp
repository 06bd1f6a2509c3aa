#include "codegen/body_source.hpp"

#include <fmt/format.h>

#include "codegen/operator_source.hpp"
#include "codegen/twiddles.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

class BodyWriter {
 public:
  BodyWriter(const Sweep& sweep, const SweepShape& shape) : sweep_(sweep), shape_(shape) {}

  std::vector<std::string> lines() && {
    if (shape_.kind == SweepKind::copy_rows) {
      line("static constexpr int kVectorsPerThread = {};", shape_.items_per_block / shape_.threads);
    } else if (shape_.kind == SweepKind::copy_segments) {
      const Index team = shape_.threads / shape_.items_per_block;
      line("static constexpr int kTeamThreads = {}, kVectorsPerThread = {}, kStoredWidth = {};", team, kSegmentRounds,
           shape_.walk.back().step / (team * kSegmentRounds));
    } else if (shape_.kind == SweepKind::copy_transposed) {
      line("static constexpr int kTileSide = {}, kLoadedDim = {}, kStoredDim = {};",
           transposed_side(sweep_.load_form.element.widened().bytes()), sweep_.load_form.order.back(),
           sweep_.store_form.order.back());
    } else if (const auto* symmetrize = find_node<Symmetrize>(sweep_.body)) {
      line("static constexpr int kRealDim = {};", symmetrize->dims.back());
      line("static constexpr Index kRealLength = {};", symmetrize->real_length);
    } else if (shape_.kind == SweepKind::transform) {
      write_transform_constants();
      write_ends();
    } else {
      line("static constexpr int kDim = {}, kVectorsPerThread = {};", first_end_of(sweep_.body)->dim,
           shape_.items_per_block / shape_.threads);
      write_ends();
    }
    return std::move(lines_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  void write_ends() {
    const auto* epilogue = find_node<Epilogue>(sweep_.body);
    write_end("In", find_node<Prologue>(sweep_.body), false);
    write_end("Out", epilogue, epilogue != nullptr && epilogue->reads_others());
  }

  void write_end(std::string_view name, const LineEnd* end, bool reads_others) {
    if (end == nullptr) return line("using {} = WholeLine;", name);
    line("struct {} : WholeLine {{", name);
    line("  static constexpr Formula kFormula = Formula::{};", name_of(end->formula));
    line("  static constexpr Index kDftLength = {}, kPoints = {}, kStored = {}, kHead = {}, kTail = {};",
         end->dft_length, end->points, end->stored, end->head, end->tail);
    line("  static constexpr bool kIsHalf = {}, kIsReal = {}, kReadsOthers = {};", end->is_half, end->is_real,
         reads_others);
    line("  static constexpr double kFirstWeight = {}, kLastWeight = {};", end->first_weight, end->last_weight);
    if (end->nyquist) {
      line("  static constexpr NyquistRule kNyquist = NyquistRule::{};", name_of(*end->nyquist));
      line("  static constexpr Index kNyquistIndex = {};", end->nyquist_index);
    }
    if (const Selection* selection = end->selection.get()) {
      line("  static constexpr bool kSelects = true, kHasEntries = {}, kIsHalfSphere = {};", selection->has_entries,
           selection->is_half_sphere);
      line("  static constexpr int kKeyDim = {};", selection->key_dim.value_or(0));
    }
    line("}};");
  }

  // Whether the real side of a real transform is whole pairs of neighbours in memory.
  bool has_real_pairs(const Transform& transform) const {
    const bool forward = transform.direction == Direction::forward;
    const MapForm& form = forward ? sweep_.load_form : sweep_.store_form;
    const LineEnd* end =
        forward ? static_cast<const LineEnd*>(find_node<Prologue>(sweep_.body)) : find_node<Epilogue>(sweep_.body);
    return transform.is_real && !form.element.is_complex && form.element.wire == Wire::full &&
           (form.is_held ? form.piece_divisor % 2 == 0 : moves_vectors(form, transform.dim, 2)) &&
           (end == nullptr || end->formula == Kind::none || !forward);
  }

  void write_transform_constants() {
    const Lines lines = lines_of(sweep_);
    const Transform& transform = lines.transform;
    const Tile& tile = sweep_.tile;
    const bool forward = transform.direction == Direction::forward;
    SharedLayout shared = shared_layout(lines, tile);
    shared.gaps.push_back(0);
    line("static constexpr int kDim = {}, kLength = {}, kRealLength = {};", transform.dim, transform.complex_length(),
         transform.is_real ? transform.length : 0);
    // With one stage, a thread has a whole line and nothing can turn.
    line("static constexpr bool kForward = {}, kContiguous = {}, kStoresContiguous = {}, kRealPairs = {};", forward,
         lines.contiguous, tile.radices.size() > 1 ? lines.stores_contiguous : lines.contiguous,
         has_real_pairs(transform));
    line("static constexpr bool kStoresMirrors = {};", lines.cut && transform.is_real && forward);
    line("static constexpr int kStages = {}, kRadices[] = {{{}}}, kGaps[] = {{{}}};", tile.radices.size(),
         fmt::join(tile.radices, ", "), fmt::join(shared.gaps, ", "));
    line("static constexpr int kLines = {}, kThreadsPerLine = {}, kPointsPerThread = {};", tile.lines,
         tile.threads_per_line, points_per_thread(lines, tile));
    line("static constexpr int kLinePoints = {}, kStageTwiddles = {};",
         std::max(shared.line_points, shape_.line_points), stage_twiddle_count(tile));
  }

  const Sweep& sweep_;
  const SweepShape& shape_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> body_constants(const Sweep& sweep, const SweepShape& shape) {
  if (find_node<Apply>(sweep.body) != nullptr) return operator_constants(sweep, shape);
  return BodyWriter(sweep, shape).lines();
}

}  // namespace wefft
