// What to transform, and how it is spread over ranks.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "wefft/pipeline.hpp"

namespace wefft {

/// The transform along one axis. `none` skips the axis. The DCTs and DSTs are SciPy's. `halfcomplex` is r2c with its
/// result as n real numbers, in FFTW's order: the real parts from mode 0 up, and then the imaginary parts down to 1.
enum class Kind { none, c2c, r2c, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4, halfcomplex };
inline constexpr Kind c2c = Kind::c2c;
inline constexpr Kind r2c = Kind::r2c;

/// What the input holds. `automatic` is real if an axis is r2c, or if some are transformed and none is c2c.
enum class Numbers { automatic, real, complex };

/// The numbers that travel between ranks. Anything narrower than the problem's precision costs accuracy.
enum class Wire {
  full,      ///< The numbers keep the problem's precision.
  f32,       ///< They are rounded to IEEE single precision.
  bf16,      ///< They have the range of f32, with 8 significant bits.
  scaled16,  ///< They take 16 bits each, and the two parts of a complex number share a scale.
};

/// The numbers in a real-space array. 16 bits need real numbers and the precision f32, in which kernels compute.
enum class Format { full, f16, bf16 };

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

/// How the input is split over ranks: a scheme, which splits the axes that are slowest in memory, or a process grid
/// such as `{2, 4}`, with a side for each leading axis.
struct Decomposition {
  Decomposition(Scheme named = Scheme::automatic) : scheme(named) {}
  Decomposition(std::initializer_list<int> parts) : scheme(Scheme::grid), grid(parts) {}
  Decomposition(std::vector<int> parts) : scheme(Scheme::grid), grid(std::move(parts)) {}

  Scheme scheme;
  std::vector<int> grid;
};

/// How the spectrum is spread over ranks, unless the caller gives its boxes.
enum class OutputDistribution {
  transposed,  ///< It stays as the last transform leaves it, which needs the fewest exchanges.
  input,       ///< It is split along the same axes as the input.
};

/// The global indices `lower[a] <= i < lower[a] + extent[a]` along each axis `a`.
struct Box {
  std::vector<std::int64_t> lower = {};
  std::vector<std::int64_t> extent = {};

  bool operator==(const Box&) const = default;
};

/// One rank's part of an array.
struct Block {
  /// The points that the rank holds. A rank without points may leave the box unset.
  Box box = {};
  /// The stride of each axis, in elements. Without strides, the block and its ghosts are dense, in the storage's order.
  std::vector<std::int64_t> strides = {};
  /// The elements between batch members. 0 puts each behind the one before, unless the storage is interleaved.
  std::int64_t batch_stride = 0;
};

enum class MemoryOrder { c, fortran };
inline constexpr MemoryOrder c_order = MemoryOrder::c;
inline constexpr MemoryOrder fortran_order = MemoryOrder::fortran;

/// A named order, or the axes from the slowest in memory to the fastest.
struct AxisOrder {
  AxisOrder(MemoryOrder order = c_order) : named(order) {}
  AxisOrder(std::initializer_list<int> slowest_first) : axes(slowest_first) {}
  AxisOrder(std::vector<int> slowest_first) : axes(std::move(slowest_first)) {}

  MemoryOrder named = c_order;
  std::vector<int> axes;
};

/// How the caller holds the input or the output. wefft writes nothing but the boxes' points into an array that has
/// ghosts or strides of its own.
struct Storage {
  /// Give a block for each rank of this process, or for each rank of the context. The boxes must cover the array
  /// without overlap. Without blocks, wefft splits the array.
  std::vector<Block> blocks = {};
  AxisOrder order = {};
  /// If set, the batch is fastest in memory, as the components of a vector field often are. Otherwise it is slowest.
  bool interleaved = false;
  /// The layers of ghost cells on both sides of a block: one number for each axis, or one for all. The array's
  /// pointer is that of the first ghost cell.
  std::vector<std::int64_t> ghosts = {};
  /// If this is given, it has the layers behind a block's last point, and `ghosts` only those before its first.
  std::vector<std::int64_t> upper_ghosts = {};
};

/// The padding has one factor for each axis, or one for all that are transformed. An axis of n points grows to
/// floor(factor * n).
struct PadFactors {
  PadFactors() = default;
  PadFactors(double all) : list{all} {}
  PadFactors(std::initializer_list<double> per_axis) : list(per_axis) {}
  PadFactors(std::vector<double> per_axis) : list(std::move(per_axis)) {}

  std::vector<double> list;
};

/// Where padding puts its zeros.
enum class PadIn {
  spectrum,    ///< For dealiasing: the input has the padded shape, and the output the modes of `Problem::shape`.
  real_space,  ///< For free space: the input has `Problem::shape`, and the output all modes of the padded shape.
};

/// What becomes of the mode n/2 of an even periodic axis whose spectrum is padded.
enum class Nyquist {
  zero,   ///< It is dropped.
  split,  ///< It is shared between +n/2 and -n/2, which going forward are added, as in `scipy.signal.resample`.
  keep,   ///< It is the mode -n/2 of a c2c axis, and +n/2 of an r2c one, as in neural operators.
};

/// A mode's signed integer coordinates along the three axes.
using WaveVector = std::array<int, 3>;

/// Keeps only some modes of a 3-D spectrum, as plane-wave codes do. The output is then a list of modes on each rank.
/// With an r2c axis, the lists have one mode of each pair G and -G.
struct Sphere {
  /// Give a list for each rank of this process, or for each rank of the context, in the order of the caller's array.
  std::vector<std::vector<WaveVector>> wave_vectors = {};
  /// Without lists, wefft spreads over the ranks the modes with |G + k|^2 / 2 <= cutoff. The rows are the lattice
  /// vectors of the three axes, and the k-point is in units of the reciprocal ones.
  std::array<std::array<double, 3>, 3> lattice = {};
  double cutoff = 0;
  std::array<double, 3> k_point = {};
};

/// Makes a plan that fills the input's ghost cells going forward, and adds them into their owners going backward.
struct Halo {
  /// Give a flag for each axis, or one for all. Ghost cells beyond the ends of a non-periodic axis are left alone.
  std::vector<bool> periodic = {true};
  /// If set, the ghost cells at edges and corners take part too, and not only those at faces.
  bool corners = true;
  /// The most layers of ghost cells that take part on a side: one number for each axis, or one for all. By default, all
  /// do.
  std::vector<std::int64_t> widths = {};
};

/// A halo as a stage: a pipeline may begin by adding its input's ghosts into their owners, and end by filling its
/// output's.
enum class Ghosts { add, fill };

/// The problem's transform in one direction, the user's code, or a halo.
using PipelineStage = std::variant<Direction, Operator, Ghosts>;

/// "Input" and "output" are those of the forward transform; the backward transform reads the output layout.
struct Problem {
  /// The real-space shape, without the batch and before padding: 1 to 6 axes.
  std::vector<std::int64_t> shape = {};
  Kinds kind = c2c;
  Precision precision = f64;
  /// The number of independent arrays, such as bands or the components of a field.
  std::int64_t batch = 1;
  Norm norm = Norm::backward;
  Decomposition decomposition = {};
  OutputDistribution output_distribution = OutputDistribution::transposed;
  /// An axis that every rank holds whole in the transposed output.
  std::optional<int> whole_axis = {};
  /// If set, input and output are one array. If the r2c axis is fastest in memory, dense real rows then take
  /// 2 (n/2 + 1) values.
  bool in_place = false;
  /// If set, a transform may destroy the array that it reads, which can save workspace and a pass over memory.
  bool overwrite_source = false;
  Wire wire = Wire::full;

  Storage input = {};
  Storage output = {};
  Numbers numbers = Numbers::automatic;
  /// If no axis is transformed, this may be 2, 4, 8 or 16. Elements of any type of that size are moved bit for bit.
  int element_bytes = 0;

  /// To pad with zeros, give either the factors or the padded lengths.
  PadFactors pad = {};
  std::vector<std::int64_t> padded_shape = {};
  PadIn pad_in = PadIn::spectrum;
  Nyquist nyquist = Nyquist::zero;

  std::optional<Sphere> sphere = {};
  /// A halo plan transforms nothing, works in place, and has the input's storage on both sides. In a pipeline, this
  /// describes the stages of `Ghosts` instead.
  std::optional<Halo> halo = {};
  /// Makes a plan that runs these stages in turn, with `Plan::run`. Its arrays hold the fields of each member of the
  /// batch one after another, as `input` describes them in real space and as `output` does in spectral space.
  std::vector<PipelineStage> pipeline = {};

  /// If set, each direction is the adjoint of what the other is without it, for the inner product Re sum(conj(a) b)
  /// over the stored numbers. The layouts stay the same.
  bool adjoint = false;
  Format input_format = Format::full;
};

/// What computes the 1-D transforms. `automatic` generates the lengths that it can, and gives cuFFT the rest.
enum class Engine { automatic, cufft, generated };

/// How data moves between ranks. `automatic` takes peer stores wherever they work, and the best link elsewhere.
enum class Transport {
  automatic,
  nccl,           ///< NCCL carries messages between processes on GPUs.
  peer,           ///< Kernels store into the next owner's memory. The ranks must be able to map it.
  mpi,            ///< MPI carries messages between processes. Calls block the host, and cannot be captured.
  copy,           ///< Packed messages are copied between the ranks of one process.
  peer_and_nccl,  ///< Ranks that can map each other's memory use `peer`, and the others use `nccl`.
  peer_and_mpi,
  peer_and_copy,
};

}  // namespace wefft
