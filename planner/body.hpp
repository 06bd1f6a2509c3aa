// Body nodes: all of a kernel's arithmetic.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "planner/selection.hpp"

namespace wefft {

/// Unnormalised 1-D transforms along `dim`. A real one is r2c going forward and c2r going backward.
struct Transform {
  int dim = 0;
  /// In real space.
  Index length = 0;
  bool is_real = false;
  Direction direction = Direction::forward;
  /// It serves the other direction of the plan, as a backward DFT computes a forward DCT-III.
  bool is_reversed = false;

  /// The length of the complex transform that computes it: an even real line is packed into half as many points.
  Index complex_length() const { return is_real && length % 2 == 0 ? length / 2 : length; }
  Index stored_length() const;
  auto operator<=>(const Transform&) const = default;
};

/// What lies between a line in memory and one end of its DFT. Next to the DFT is a formula, whose other side is a line
/// of `points`. Of those, memory holds the first `head` and the last `tail`, or a selection; the rest are zeros.
struct LineEnd {
  int dim = 0;
  Index dft_length = 0;
  /// This end of the DFT is a half spectrum.
  bool is_half = false;
  /// As it is computed: the inverse of a DCT-II is a DCT-III.
  Kind formula = Kind::none;
  /// The line is real, whatever the array's element.
  bool is_real = false;
  Index points = 0;
  /// Of the first and the last point.
  double first_weight = 1;
  double last_weight = 1;

  Index stored = 0;
  Index head = 0;
  Index tail = 0;
  /// Set if the stored modes end in a Nyquist mode, and the DFT's go on.
  std::optional<Nyquist> nyquist = {};
  Index nyquist_index = 0;
  std::shared_ptr<const Selection> selection = {};

  Index dft_points() const { return is_half ? dft_length / 2 + 1 : dft_length; }
  bool is_identity() const { return formula == Kind::none && stored == points && !nyquist && !selection; }
};

/// Makes the DFT's input.
struct Feed : LineEnd {};

/// Takes the DFT's output.
struct Drain : LineEnd {
  /// Whether a stored point needs an output other than the one of its own index.
  bool reads_others() const;
};

struct Scale {
  double factor = 1;
};

/// Replaces the zero and Nyquist planes along the last of `dims` by their Hermitian parts over the others, in place.
/// cuFFT's c2r is undefined without it, and NumPy's result with it.
struct Symmetrize {
  std::vector<int> dims;
  Index real_length = 0;
};

using BodyNode = std::variant<Feed, Transform, Drain, Scale, Symmetrize>;
using Body = std::vector<BodyNode>;

template <class Node>
const Node* find_node(const Body& body) {
  for (const BodyNode& node : body) {
    if (const auto* found = std::get_if<Node>(&node)) return found;
  }
  return nullptr;
}

/// Its feed, or else its drain, or null.
const LineEnd* first_end_of(const Body& body);
/// Null if it has none.
const Selection* selection_of(const Body& body);
/// Whether the body stores more lines than it loads, or makes points without a transform.
bool walks_stored_box(const Body& body);

}  // namespace wefft
