// How a kernel's lines lie in global and in shared memory. The tile model and the code generator both build on this.
#pragma once

#include <algorithm>
#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// The bytes of the widest load or store of one thread.
constexpr Index kVectorBytes = 16;
/// The least that a GPU moves to or from memory.
constexpr Index kSectorBytes = 32;
/// Shared memory serves this much at once, if it lies in different banks.
constexpr Index kBankRowBytes = 128;
/// The blocks that a multiprocessor holds of a kernel without a transform.
constexpr int kResidentCopyBlocks = 4;

/// Whether a thread can move `width` neighbours along `dim` through this map as one aligned vector.
bool moves_vectors(const MapForm& form, int dim, Index width);

/// Whether some piece starts or ends inside a sector of memory.
bool has_ragged_pieces(const MapForm& form);

/// What a block holds of each line between its transforms and its operators.
struct HeldFields {
  /// The fields that are transformed before the operators and after them, or 0 where there is no such transform.
  int before = 0;
  int after = 0;
  /// The complex numbers of one field's line.
  int points = 0;
  /// The first transform reads shared memory while it stores, so it needs lines of its own.
  bool has_spare = false;
  /// One field goes from one transform to the other in the threads' registers.
  bool in_registers = false;

  int most() const { return std::max(before, after); }
  auto operator<=>(const HeldFields&) const = default;
};

/// Whether some outputs need those of other threads.
bool shares_outputs(const Transform& transform, const Epilogue* epilogue);

/// Whether each input needs the mirror image of its mode, as those of an even c2r do.
bool loads_mirrors(const Transform& transform);

/// The lines of a sweep that has one transform.
struct Lines {
  Transform transform;
  Precision precision = f64;
  /// Each line is loaded as a row in memory. Otherwise neighbouring lines are neighbours in memory.
  bool contiguous = true;
  /// Each line is stored as a row in memory.
  bool stores_contiguous = true;
  /// The outputs pass through shared memory.
  bool shares_outputs = false;
  /// The threads of a c2r pass each other the mirror images of their modes, and so load each mode only once.
  bool shares_inputs = false;
  /// Each input is made of two real numbers that lie apart.
  bool loads_parts = false;
  /// On the side of the spectrum, each line is spread over several pieces.
  bool cut = false;
  /// The lines are strided, and the rows across them do not all start on a sector of memory.
  bool ragged = false;
  /// The distance between the points of a line, on the side where they are furthest apart.
  Index stride_bytes = 0;
  int widest_vector = 1;
  /// The number of lines, on the rank that has the most.
  Index count = 1;
  /// Only a sweep with operators holds fields.
  std::optional<HeldFields> held = {};

  Index point_bytes() const { return Element{precision, true}.bytes(); }
  bool turns() const { return contiguous != stores_contiguous; }
  bool has_rows() const { return contiguous || stores_contiguous; }
  bool is_strided() const { return !contiguous || !stores_contiguous; }
  auto operator<=>(const Lines&) const = default;
};

/// The map in whose order a sweep's lines or points are dealt to threads. That is the store map, whose partial writes
/// would cost more than partial reads do, unless only the other has neighbouring lines next to each other.
const MapForm& leading_form(const Sweep& sweep);

Lines lines_of(const Sweep& sweep);

/// Points pass through shared memory between radix steps, and after the last if the outputs are shared.
struct SharedLayout {
  /// Each radix step but the last leaves a gap behind each group of outputs, which keeps stores off the same banks.
  std::vector<int> gaps;
  int line_points = 0;
  /// A block with operators holds this many sets of `Tile::fields` fields, the spare one included.
  int slabs = 1;
  Index bytes = 0;
};

SharedLayout shared_layout(const Lines& lines, const Tile& tile);

/// The most points of a line that a thread holds in any radix step.
int points_per_thread(const Tile& tile);

}  // namespace wefft
