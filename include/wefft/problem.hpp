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

/// The transform along one axis. The cosine and sine transforms are defined as in SciPy.
enum class Kind {
  none,         ///< The axis is not transformed.
  c2c,          ///< The Fourier transform of complex numbers.
  r2c,          ///< The Fourier transform of n real numbers, which keeps the n/2 + 1 modes from 0 up.
  dct1,         ///< The discrete cosine transform of type I.
  dct2,         ///< The discrete cosine transform of type II.
  dct3,         ///< The discrete cosine transform of type III.
  dct4,         ///< The discrete cosine transform of type IV.
  dst1,         ///< The discrete sine transform of type I.
  dst2,         ///< The discrete sine transform of type II.
  dst3,         ///< The discrete sine transform of type III.
  dst4,         ///< The discrete sine transform of type IV.
  halfcomplex,  ///< r2c as n reals, as in FFTW: the real parts from mode 0 up, then the imaginary parts down to 1.
};
/// Short for `Kind::c2c`.
inline constexpr Kind c2c = Kind::c2c;
/// Short for `Kind::r2c`.
inline constexpr Kind r2c = Kind::r2c;

/// Whether the input holds real or complex numbers.
enum class Numbers {
  automatic,  ///< Real if an axis is r2c, or if some axes are transformed and none is c2c. Otherwise complex.
  real,       ///< The input is real.
  complex,    ///< The input is complex.
};

/// The numbers that travel between ranks. Anything narrower than the problem's precision costs accuracy.
enum class Wire {
  full,      ///< The numbers keep the problem's precision.
  f32,       ///< They are rounded to IEEE single precision.
  bf16,      ///< They have the range of f32, with 8 significant bits.
  scaled16,  ///< A complex number takes 32 bits: two 12-bit integers, and a scale that they share.
};

/// How a real-space array stores its numbers. The 16-bit formats need real numbers and the precision f32, in which the
/// kernels then compute.
enum class Format {
  full,  ///< In the problem's precision.
  f16,   ///< In IEEE half precision.
  bf16,  ///< In bfloat16, which has the range of f32 and 8 significant bits.
};

/// The floating-point type of the arrays and of the arithmetic.
enum class Precision {
  f32,  ///< Single precision: `float` and `std::complex<float>`.
  f64,  ///< Double precision: `double` and `std::complex<double>`.
};
/// Short for `Precision::f32`.
inline constexpr Precision f32 = Precision::f32;
/// Short for `Precision::f64`.
inline constexpr Precision f64 = Precision::f64;

/// How the transforms are scaled, as in NumPy.
enum class Norm {
  backward,  ///< The backward transform is divided by the number of points.
  ortho,     ///< Both directions are divided by the square root of the number of points.
  forward,   ///< The forward transform is divided by the number of points.
  none,      ///< Neither direction is scaled, as in FFTW and cuFFT.
};

/// The direction of a transform.
enum class Direction {
  forward,   ///< From the input to the output, with a negative sign in the exponent.
  backward,  ///< From the output to the input, with a positive sign in the exponent.
};

/// The type of `Problem::kind`, which takes either one kind or a list of them.
struct Kinds {
  /// Gives one kind for the whole array. A lone `r2c` halves the last axis, and the others are then `c2c`.
  Kinds(Kind whole = c2c) : list{whole} {}
  /// Gives a kind for each axis, as in `{Kind::dct2, c2c, r2c}`.
  Kinds(std::initializer_list<Kind> per_axis) : list(per_axis) {}
  /// Gives a kind for each axis.
  Kinds(std::vector<Kind> per_axis) : list(std::move(per_axis)) {}

  /// The kinds as they were given.
  std::vector<Kind> list;
};

/// The ways to split an array over ranks.
enum class Scheme {
  automatic,  ///< wefft picks the process grid with the least modelled traffic.
  slab,       ///< The axis that is slowest in memory is split.
  pencil,     ///< The two axes that are slowest in memory are split.
  grid,       ///< `Decomposition::grid` says into how many parts each axis is split.
};
/// Short for `Scheme::slab`.
inline constexpr Scheme slab = Scheme::slab;
/// Short for `Scheme::pencil`.
inline constexpr Scheme pencil = Scheme::pencil;

/// How the input is split over ranks: a scheme, which splits the axes that are slowest in memory, or a process grid
/// such as `{2, 4}`, with a side for each leading axis.
struct Decomposition {
  /// Names a scheme, such as `slab` or `pencil`.
  Decomposition(Scheme named = Scheme::automatic) : scheme(named) {}
  /// Gives a process grid: `{2, 4}` splits axis 0 into 2 parts and axis 1 into 4, for 8 ranks.
  Decomposition(std::initializer_list<int> parts) : scheme(Scheme::grid), grid(parts) {}
  /// Gives a process grid, with the number of parts of each leading axis.
  Decomposition(std::vector<int> parts) : scheme(Scheme::grid), grid(std::move(parts)) {}

  /// The scheme, which is `Scheme::grid` if a grid was given.
  Scheme scheme;
  /// The sides of the process grid, if one was given.
  std::vector<int> grid;
};

/// How the spectrum is spread over ranks, unless the caller gives its boxes.
enum class OutputDistribution {
  transposed,  ///< It stays as the last transform leaves it, which needs the fewest exchanges.
  input,       ///< It is split along the same axes as the input.
};

/// A rectangular part of an array: the global indices `lower[a] <= i < lower[a] + extent[a]` along each axis `a`.
struct Box {
  /// The global index of the first point, along each axis.
  std::vector<std::int64_t> lower = {};
  /// The number of points along each axis.
  std::vector<std::int64_t> extent = {};

  /// Boxes are equal if their corners and extents are.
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

/// The two usual orders of axes in memory.
enum class MemoryOrder {
  c,        ///< The last axis is contiguous.
  fortran,  ///< The first axis is contiguous.
};
/// Short for `MemoryOrder::c`.
inline constexpr MemoryOrder c_order = MemoryOrder::c;
/// Short for `MemoryOrder::fortran`.
inline constexpr MemoryOrder fortran_order = MemoryOrder::fortran;

/// The type of `Storage::order`, which takes either a named order or a list of axes.
struct AxisOrder {
  /// Names the order: `c_order` or `fortran_order`.
  AxisOrder(MemoryOrder order = c_order) : named(order) {}
  /// Lists the axes from the slowest in memory to the fastest, as in `{1, 0, 2}`.
  AxisOrder(std::initializer_list<int> slowest_first) : axes(slowest_first) {}
  /// Lists the axes from the slowest in memory to the fastest.
  AxisOrder(std::vector<int> slowest_first) : axes(std::move(slowest_first)) {}

  /// The order that applies if `axes` is empty.
  MemoryOrder named = c_order;
  /// The axes from the slowest to the fastest, if they were listed.
  std::vector<int> axes;
};

/// How the caller holds the input or the output. wefft writes nothing but the boxes' points into an array that has
/// ghosts or strides of its own.
struct Storage {
  /// Give a block for each rank of this process, or for each rank of the context. The boxes must cover the array
  /// without overlap. Without blocks, wefft splits the array.
  std::vector<Block> blocks = {};
  /// The order of the axes in memory. By default the last is contiguous, as in C.
  AxisOrder order = {};
  /// If set, the batch is fastest in memory, as the components of a vector field often are. Otherwise it is slowest.
  bool interleaved = false;
  /// The layers of ghost cells on both sides of a block: one number for each axis, or one for all. The array's
  /// pointer is that of the first ghost cell.
  std::vector<std::int64_t> ghosts = {};
  /// If this is given, it has the layers behind a block's last point, and `ghosts` only those before its first.
  std::vector<std::int64_t> upper_ghosts = {};
};

/// The type of `Problem::pad`, which takes one factor or a list of them. An axis of n points grows to floor(factor *
/// n).
struct PadFactors {
  /// Pads nothing.
  PadFactors() = default;
  /// Pads every transformed axis by this factor, such as 1.5 for dealiasing.
  PadFactors(double all) : list{all} {}
  /// Gives a factor for each axis, as in `{1.5, 1, 1.5}`.
  PadFactors(std::initializer_list<double> per_axis) : list(per_axis) {}
  /// Gives a factor for each axis.
  PadFactors(std::vector<double> per_axis) : list(std::move(per_axis)) {}

  /// The factors as they were given.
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
  /// The lattice vectors of the three axes, as rows. Without lists, wefft takes the modes G of this lattice with |G +
  /// k|^2 / 2 <= cutoff, and spreads them over the ranks.
  std::array<std::array<double, 3>, 3> lattice = {};
  /// The largest kinetic energy |G + k|^2 / 2 of a mode that is kept. It goes with `lattice`.
  double cutoff = 0;
  /// The k of |G + k|, in units of the reciprocal lattice vectors. It goes with `lattice`.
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

/// A halo exchange as a stage of a pipeline. `Problem::halo` has its settings.
enum class Ghosts {
  add,   ///< As the first stage, it adds the input's ghost cells into the cells that own them.
  fill,  ///< As the last stage, it fills the output's ghost cells.
};

/// One step of a pipeline: the problem's transform in one direction, your own operator, or a halo exchange.
using PipelineStage = std::variant<Direction, Operator, Ghosts>;

/// What to transform, and how its arrays are spread over ranks. Only `shape` is required. "Input" and "output" are
/// those of the forward transform; the backward transform reads the output layout.
struct Problem {
  /// The real-space shape, without the batch and before padding: 1 to 6 axes.
  std::vector<std::int64_t> shape = {};
  /// The transform: one kind for the whole array, such as `r2c`, or one for each axis.
  Kinds kind = c2c;
  /// Single or double precision.
  Precision precision = f64;
  /// The number of independent arrays, such as bands or the components of a field.
  std::int64_t batch = 1;
  /// Which direction is divided by the number of points.
  Norm norm = Norm::backward;
  /// How the input is split over ranks: `slab`, `pencil`, or a process grid such as `{2, 4}`. By default wefft picks.
  Decomposition decomposition = {};
  /// Whether the output stays transposed, or is split as the input is, which takes one more exchange.
  OutputDistribution output_distribution = OutputDistribution::transposed;
  /// An axis that every rank holds whole in the transposed output.
  std::optional<int> whole_axis = {};
  /// If set, input and output are one array. If the r2c axis is fastest in memory, dense real rows then take
  /// 2 (n/2 + 1) values.
  bool in_place = false;
  /// If set, a transform may destroy the array that it reads, which can save workspace and a sweep over memory.
  bool overwrite_source = false;
  /// The format in which numbers travel between ranks. A narrower one sends fewer bytes, and costs accuracy.
  Wire wire = Wire::full;

  /// How you hold the input: your own boxes, order of axes, strides and ghost cells. By default wefft splits it, in C
  /// order.
  Storage input = {};
  /// How you hold the output, in the same way.
  Storage output = {};
  /// Whether the input is real or complex, where the kinds leave that open.
  Numbers numbers = Numbers::automatic;
  /// If no axis is transformed, this may be 2, 4, 8 or 16. Elements of any type of that size are moved bit for bit.
  int element_bytes = 0;

  /// Pads the axes with zeros by these factors, such as 1.5 for dealiasing. Give either this or `padded_shape`.
  PadFactors pad = {};
  /// Pads the axes with zeros to these lengths.
  std::vector<std::int64_t> padded_shape = {};
  /// Whether padding puts its zeros into the spectrum or into real space.
  PadIn pad_in = PadIn::spectrum;
  /// What a padded spectrum does with the mode n/2 of an even axis.
  Nyquist nyquist = Nyquist::zero;

  /// If set, the output holds only a list of modes, such as those within a plane-wave cutoff.
  std::optional<Sphere> sphere = {};
  /// If set, the plan exchanges ghost cells. It transforms nothing, works in place, and has the input's storage on both
  /// sides. In a pipeline, this describes the stages of `Ghosts` instead.
  std::optional<Halo> halo = {};
  /// Makes a plan that runs these stages in turn, with `Plan::run`. Its arrays hold the fields of each member of the
  /// batch one after another, as `input` describes them in real space and as `output` does in spectral space.
  std::vector<PipelineStage> pipeline = {};

  /// If set, `forward` is the adjoint of the usual backward transform, and `backward` that of the usual forward one, as
  /// gradients need. The inner product is Re sum(conj(a) b) over the stored numbers. The layouts stay the same.
  bool adjoint = false;
  /// Lets the real-space array hold 16-bit numbers.
  Format input_format = Format::full;
};

/// What computes the 1-D transforms.
enum class Engine {
  automatic,  ///< wefft generates every kernel, unless a tuning has found cuFFT faster for an axis.
  cufft,      ///< cuFFT transforms every axis.
  generated,  ///< wefft generates every kernel, whatever a tuning has found.
};

/// How data moves between ranks. Peers are ranks that can map each other's memory.
enum class Transport {
  automatic,      ///< Kernels store into peers wherever that works, and the best link joins the other ranks.
  nccl,           ///< NCCL carries messages between processes on GPUs.
  peer,           ///< Kernels store straight into the next owner's memory. All ranks must be peers.
  mpi,            ///< MPI carries messages between processes. Calls block the host, and cannot be captured.
  copy,           ///< Packed messages are copied between the ranks of one process.
  peer_and_nccl,  ///< Peers use `peer`, and the other ranks use `nccl`.
  peer_and_mpi,   ///< Peers use `peer`, and the other ranks use `mpi`.
  peer_and_copy,  ///< Peers use `peer`, and the other ranks use `copy`.
};

}  // namespace wefft
