// What to transform, and how it is spread over ranks.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace wefft {

/// The transform along one axis. `none` skips the axis.
enum class Kind { none, c2c, r2c };
inline constexpr Kind c2c = Kind::c2c;
inline constexpr Kind r2c = Kind::r2c;

/// The numbers that travel between ranks. Anything narrower than the problem's precision costs accuracy.
enum class Wire {
  full,      ///< The problem's precision.
  f32,       ///< IEEE single precision.
  bf16,      ///< The range of f32, with 8 significant bits.
  scaled16,  ///< 16 bits a value: the two parts of a complex number share a scale.
};

enum class Precision { f32, f64 };
inline constexpr Precision f32 = Precision::f32;
inline constexpr Precision f64 = Precision::f64;

/// The direction that is divided by the number of points, as in NumPy. `none` scales neither.
enum class Norm { backward, ortho, forward, none };

enum class Direction { forward, backward };

/// One kind for each axis, or one for the whole array: a lone `r2c` halves the last axis, and the others are `c2c`.
struct Kinds {
  Kinds(Kind whole = c2c) : list{whole} {}
  Kinds(std::initializer_list<Kind> per_axis) : list(per_axis) {}
  Kinds(std::vector<Kind> per_axis) : list(std::move(per_axis)) {}

  std::vector<Kind> list;
};

enum class Scheme { automatic, slab, pencil, grid };
inline constexpr Scheme slab = Scheme::slab;
inline constexpr Scheme pencil = Scheme::pencil;

/// How the input's leading axes are split over ranks: a scheme, or a process grid such as `{2, 4}`.
struct Decomposition {
  Decomposition(Scheme named = Scheme::automatic) : scheme(named) {}
  Decomposition(std::initializer_list<int> parts) : scheme(Scheme::grid), grid(parts) {}
  Decomposition(std::vector<int> parts) : scheme(Scheme::grid), grid(std::move(parts)) {}

  Scheme scheme;
  std::vector<int> grid;
};

/// How the spectrum is spread over ranks. Axes keep their order in memory in either case.
enum class OutputDistribution {
  transposed,  ///< As the last transform leaves it, which needs the fewest exchanges.
  input,       ///< Split along the same axes as the input.
};

/// "Input" and "output" are those of the forward transform; the backward transform reads the output layout.
struct Problem {
  /// The real-space shape, in C order and without the batch: 2 to 6 axes.
  std::vector<std::int64_t> shape = {};
  Kinds kind = c2c;
  Precision precision = f64;
  /// Independent arrays, stored one after another on each rank.
  std::int64_t batch = 1;
  Norm norm = Norm::backward;
  Decomposition decomposition = {};
  OutputDistribution output_distribution = OutputDistribution::transposed;
  /// An axis that every rank holds whole in the transposed output.
  std::optional<int> whole_axis = {};
  /// Input and output are one array. Real rows along the last axis are then padded to 2 (n/2 + 1) values.
  bool in_place = false;
  /// A transform may destroy the array that it reads, which can save workspace and a sweep.
  bool overwrite_source = false;
  Wire wire = Wire::full;
};

/// The global indices `lower[a] <= i < lower[a] + extent[a]` along each axis `a`.
struct Box {
  std::vector<std::int64_t> lower = {};
  std::vector<std::int64_t> extent = {};

  bool operator==(const Box&) const = default;
};

/// What computes the 1-D transforms. `automatic` generates the lengths that it can, and gives cuFFT the rest.
enum class Engine { automatic, cufft, generated };

/// How data moves between ranks. `automatic` takes peer stores wherever they work, and the best link elsewhere.
enum class Transport {
  automatic,
  nccl,           ///< NCCL sends and receives, between processes on GPUs.
  peer,           ///< Kernels store into the next owner's memory. The ranks must be able to map it.
  mpi,            ///< MPI messages, between processes. Calls block the host, and cannot be captured.
  copy,           ///< Packed messages that are copied, in a local context.
  peer_and_nccl,  ///< Peer stores between the ranks that can map each other, and NCCL between the others.
  peer_and_mpi,
  peer_and_copy,
};

}  // namespace wefft
