// Body nodes: all of a kernel's arithmetic.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "planner/base/element.hpp"
#include "planner/ir/fold.hpp"
#include "planner/ir/long_convolution.hpp"
#include "planner/problem/selection.hpp"

namespace wefft {

/// The place of a transform among the factors of a longer axis. Each is a radix step of Stockham's FFT, whose
/// butterflies are the kernel's lines. A real axis has one real factor, on the side of real space, and carries only the
/// half spectrum of that.
struct Factor {
  Index whole = 0;
  /// The product of the factors whose radix steps come before.
  Index done = 1;
  /// It is 0 on a complex axis.
  Index real_factor = 0;
  /// The factors of an axis count from 1, in the order in which they run.
  int number = 1;
  /// The axis takes the forward steps transposed and in reverse, so that `done` counts those that come after.
  bool is_transposed = false;
  /// The digits of the axis are reversed, so the step loads and stores at the places that come after it.
  bool stays = false;
  /// If there is one, the step is of one of its two FFTs, and `whole` is its cyclic length.
  std::optional<LongConvolution> convolution = {};

  /// The modes of the steps before that the array holds.
  Index residues() const { return real_factor > 0 && done > 1 ? done / real_factor * (real_factor / 2 + 1) : done; }
  auto operator<=>(const Factor&) const = default;
};

/// Unnormalised 1-D transforms along `dim`. A real one is r2c going forward and c2r going backward.
struct Transform {
  int dim = 0;
  /// The length in real space.
  Index length = 0;
  bool is_real = false;
  Direction direction = Direction::forward;
  /// It serves the other direction of the plan, as a backward DFT computes a forward DCT-III.
  bool is_reversed = false;
  /// The number of its stage, if it is part of a pipeline.
  std::optional<int> stage = {};
  /// If there is one, the members above describe only the DFT of that factor.
  std::optional<Factor> factor = {};

  /// The length of the complex transform that computes it: an even real line is packed into half as many points.
  Index complex_length() const { return is_real && length % 2 == 0 ? length / 2 : length; }
  Index stored_length() const;
  /// The lines that it makes of one line of its axis.
  Index butterflies() const { return factor ? factor->whole / length / factor->done * factor->residues() : 1; }
  bool is_transposed() const { return factor && factor->is_transposed; }
  /// Whether it is the middle kernel of a long convolution, or one of the outermost two.
  bool filters() const { return factor && factor->convolution && factor->done == 1; }
  bool has_chirp() const { return factor && factor->convolution && factor->done * length == factor->whole; }
  auto operator<=>(const Transform&) const = default;
};

/// What lies between a line in memory and one end of its DFT. Next to the DFT is a formula, whose other side is a line
/// of `points`. Of those, memory holds the first `head` and the last `tail`, or a selection; the rest are zeros.
struct LineEnd {
  int dim = 0;
  Index dft_length = 0;
  /// This end of the DFT is a half spectrum.
  bool is_half = false;
  /// The formula is named as it is computed: the inverse of a DCT-II is a DCT-III.
  Kind formula = Kind::none;
  /// The line is real, whatever the array's element.
  bool is_real = false;
  Index points = 0;
  /// The factors of the first point, and of the point `last`: the line's last, or else its Nyquist mode.
  double first_weight = 1;
  double last_weight = 1;
  Index last = 0;
  /// Along the columns of a fold, each of those two factors is only for the line in one row.
  std::optional<std::array<Index, 2>> weighted_rows = {};
  /// The factor of a half sphere's modes whose mirror images lie in the same plane of the r2c axis.
  double pair_weight = 1;

  Index stored = 0;
  Index head = 0;
  Index tail = 0;
  /// The treatment of the Nyquist mode, if the stored modes end in one and the DFT has more.
  std::optional<Nyquist> nyquist = {};
  Index nyquist_index = 0;
  std::shared_ptr<const Selection> selection = {};

  Index dft_points() const { return is_half ? dft_length / 2 + 1 : dft_length; }
  bool only_weighs() const { return formula == Kind::none && stored == points && !nyquist && !selection; }
  bool is_identity() const { return only_weighs() && first_weight == 1; }
  auto operator<=>(const LineEnd&) const = default;
};

/// Makes the DFT's input.
struct Prologue : LineEnd {};

/// Takes the DFT's output.
struct Epilogue : LineEnd {
  /// Whether a stored point needs an output other than the one of its own index.
  bool reads_others() const;
};

struct Scale {
  double factor = 1;

  auto operator<=>(const Scale&) const = default;
};

/// Replaces the zero and Nyquist planes along the last of `dims` by their Hermitian parts over the others, in place.
/// cuFFT's c2r is undefined without it, and NumPy's result with it.
struct Symmetrize {
  std::vector<int> dims;
  Index real_length = 0;
  /// An adjoint also multiplies those planes by this.
  double weight = 1;
};

/// Swaps the first and the last digit of the indices along a line of `outer * middle * outer` complex numbers. On
/// either side those may be pairs of real ones.
struct DigitReversal {
  int dim = 0;
  Index outer = 1;
  Index middle = 1;
};

/// Turns the spectrum of a real line's pairs into the line's half spectrum, which has a mode more; or back.
struct Untangle {
  int dim = 0;
  Index pairs = 0;
  Direction direction = Direction::forward;
};

struct Apply;
struct Legs;
using BodyNode = std::variant<Prologue, Transform, Epilogue, Scale, Symmetrize, DigitReversal, Untangle, Apply, Legs>;
using Body = std::vector<BodyNode>;

/// The nodes of one axis's transform.
struct AxisBody {
  std::optional<Prologue> prologue;
  /// A line of one point has no transform.
  std::optional<Transform> transform;
  std::optional<Epilogue> epilogue;
  /// Before operators, a transform may scale by a power of two, which keeps its sums in range.
  std::optional<Scale> scale = {};

  static AxisBody of(const Body& body);
  Body nodes() const;
  /// The selection of either end, or null.
  const Selection* selection() const;
  /// Whether it loads a selection's points, and makes whole lines of them.
  bool expands() const { return prologue && prologue->selection; }
  auto operator<=>(const AxisBody&) const = default;
};

/// Transforms that run one after another on points that stay on the chip. They are along different axes, or are two
/// neighbouring factors of one.
struct Legs {
  std::vector<AxisBody> axes;
};

/// What operators are told of the caller's array. A kernel's own array may be a fold of that, or a slice of it.
struct Frame {
  /// These are by dimension, in the operators' space. A sphere has the shape of its grid.
  Extents shape = {};
  std::vector<Kind> kinds = {};
  /// The real points whose half spectrum the r2c dimension holds.
  Index real_length = 0;
  bool is_sphere = false;
  std::optional<Fold> fold = {};
  /// The kernel's dimensions along which its array is a slice. `slice_start_port` says where that starts.
  std::vector<int> sliced_dims = {};
};

/// The integer parameter that says where a slice starts along a dimension.
Port slice_start_port(int dim);

/// Multiplies by the roots of unity that stand between the two transforms of a fold.
struct Twiddle {
  Direction direction = Direction::forward;
  /// The dimension whose transform it should join.
  int dim = 0;
  /// It is 2 where the modes of a half spectrum count twice.
  int gain = 1;
};

/// Weighs the modes of a folded half spectrum, so that half the line is the real part of its backward transform, or for
/// an adjoint. What lies past the last mode may be anything, NaN included, and becomes zero.
struct MirrorWeights {
  /// The weight of the modes that are their own mirror images.
  double at_ends = 1;
};

/// Combines the ranks' shares of some reductions, in order. The ranks are the members of its batch, and the points are
/// the numbers of one reduction after those of another.
struct TotalOverRanks {
  std::vector<Port> reductions;
};

using Builtin = std::variant<Twiddle, MirrorWeights, TotalOverRanks>;

/// Work on single points or lines, with the transforms that have joined it. It is its body's only node. Along
/// dimension 0, its arrays have the fields of each member of the batch side by side.
struct Apply {
  /// The user's operators run one after another. A line operator is alone.
  std::vector<std::shared_ptr<const Operator>> operators = {};
  /// It runs after the operators, if there are any.
  std::optional<Builtin> builtin = {};
  Space space = Space::real;
  /// The element and the whole shape of the fields.
  Element element = {};
  Extents shape = {};
  Frame frame = {};
  /// The scalings of the transforms before and after it.
  double input_scale = 1;
  double output_scale = 1;
  /// The transforms that have joined it run along one dimension, in opposite directions.
  std::optional<AxisBody> before = {};
  std::optional<AxisBody> after = {};
  /// A kernel with one complex field may have a leg along another dimension before both of those, and undo it last.
  struct OuterLegs {
    AxisBody before;
    AxisBody after;
  };
  std::optional<OuterLegs> outer = {};
  /// The operators read a reduction that an earlier kernel makes, and so wait for all parts of that.
  bool awaits_reduction = false;

  int inputs() const { return operators.empty() ? 1 : operators.front()->inputs; }
  int outputs() const;
  /// What the kernel's box has along dimension 0 for each member of the batch. Without inputs, that is the member
  /// itself.
  int fields_in_box() const { return std::max(1, inputs()); }
  bool takes_lines() const { return !operators.empty() && operators.front()->line_axis; }
  /// It is made of identifiers, since it is part of a kernel's name.
  std::string name() const;
  /// The first transform beside it, or null.
  const Transform* first_transform() const;
  /// The dimension along which a block has whole lines, for its transforms or a line operator.
  std::optional<int> whole_dim() const;
  /// Lists every port but scratch, each once. A reduction and the device value that reads it are two.
  std::vector<Port> ports() const;
  bool has_port(bool (*of_role)(Role)) const;
};

template <class Node>
const Node* find_node(const Body& body) {
  for (const BodyNode& node : body) {
    if (const auto* found = std::get_if<Node>(&node)) return found;
  }
  return nullptr;
}

/// The body's prologue, or else its epilogue, or null.
const LineEnd* first_end_of(const Body& body);
/// The selection of the body's prologue or epilogue, or of its first leg; or null.
const Selection* selection_of(const Body& body);
/// The first transform that the body computes, beside operators or not; or null.
const Transform* first_transform_of(const Body& body);
/// The body's legs, if it has any. Those around operators are four, and the last two undo the first two.
std::vector<AxisBody> legs_of(const Body& body);
bool has_legs(const Body& body);
/// The transforms of the body's legs up to any operators, or else its first transform if it has one.
std::vector<Transform> transforms_of(const Body& body);
/// Whether the body has legs, or a factor of an axis.
bool has_factors(const Body& body);
/// With factors, a kernel's threads are dealt its butterflies along each of their axes. This sets those extents.
void count_butterflies(const std::vector<Transform>& transforms, Extents& extents);
/// Whether the points that each tile stores have the indices of those that it loads, or are of the same whole lines.
bool keeps_lines(const Body& body);
/// Whether its arithmetic depends on where in the whole array its lines lie.
bool needs_indices(const Body& body);
/// Whether each tile has all the points along `dim`.
bool holds_whole_lines(const Body& body, int dim);
/// Whether a point of its result depends on others along `dim`.
bool works_along(const Body& body, int dim);
/// Whether the body stores more lines than it loads, or makes points without a transform.
bool walks_stored_box(const Body& body);

}  // namespace wefft
