// The IR: one rank's steps, which read and write boxes of single-assignment values.
//
// Every rank has the same values and steps, in the same order. Where a rank has no data, the maps have no pieces.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "planner/base/geometry.hpp"
#include "planner/ir/body.hpp"
#include "planner/problem/choices.hpp"

namespace wefft {

/// `source` and `target` are the caller's arrays. In an in-place program both are `target`. So is each `port`.
/// Where those are in the host's memory, so is `scratch`.
enum class Buffer { source, target, workspace, port, scratch };

/// Buffers are aligned to this many bytes; the runtime stages a caller's array that is not.
constexpr Index kBufferAlignment = 16;

struct Value {
  std::string name;
  Element element;
  /// This rank's points, and the elements that hold them, gaps included.
  Box box;
  Index size = 0;
  /// The same on every rank.
  Buffer buffer = Buffer::workspace;
  Index byte_offset = 0;
  /// Other ranks write some of its points.
  bool stored_by_peers = false;
  /// It holds dense runs, each with a box of its own, and one point may be in several. Its own box is flat.
  bool is_list = false;
  /// In `Buffer::port`: which of the pipeline's.
  int port = -1;
  /// If above 1, it stands for the values of so many slices, which come after the result, named with a prime.
  int slices = 1;
  /// The points of its box that it does not have, behind the last mode of a folded half spectrum.
  Index lacks = 0;
};

/// Point `p` of `box` is element `offset + sum((p[d] - box.lower[d]) * strides[d])` of `value` on `rank`.
struct Piece {
  Box box;
  int rank = 0;
  int value = 0;
  Index offset = 0;
  Extents strides;

  Index offset_of(const Extents& point) const;
  /// The elements from the first to the last.
  Index span() const;
  /// Other points at the same strides.
  Piece part(const Box& points) const { return {points, rank, value, offset_of(points.lower), strides}; }
};

/// The dimensions from the largest stride to the smallest.
Order order_by(const Extents& strides);

using Map = std::vector<Piece>;

// ---- Forms: what a kernel's maps have in common on all ranks. Source is generated from these alone.

/// A number that may differ between ranks or pieces.
struct Bound {
  Index most = 1;
  /// It divides every value that the number takes.
  Index divisor = 1;

  static Bound exactly(Index value) { return {value, value}; }
  bool is_fixed() const { return most == divisor; }
  bool admits(Index value) const { return value <= most && value % divisor == 0; }
  Bound operator*(const Bound& other) const { return {most * other.most, divisor * other.divisor}; }
};

/// A dimension along which a map's pieces change, at the edges of `parts` regular blocks of `length`.
struct Cut {
  int dim = 0;
  Index length = 0;
  int parts = 1;
  /// The most blocks that one rank's box meets.
  int most_pieces = 1;
  /// The box spans the dimension, so it starts in block 0 on every rank.
  bool spans = true;
};

/// Maps with up to this many pieces travel as kernel arguments, and so can follow the caller's arrays.
constexpr int kMostInlinePieces = 32;

struct MapForm {
  Element element;
  /// The pieces are the product of these cuts, in row-major order.
  std::vector<Cut> cuts;
  std::vector<Bound> strides;
  /// The dimensions that have more than one point anywhere.
  Order order;
  /// Rows along the fastest dimension start at multiples of this many elements.
  Index row_multiple = 1;
  /// Along the fastest dimension, every piece starts and ends at a multiple of this.
  Index piece_divisor = 1;
  /// In place of cuts, where blocks are not regular: tables along these dimensions lead to one of so many pieces.
  std::vector<int> listed_dims = {};
  int most_listed_pieces = 1;
  /// Of the box that the map covers, on any rank.
  Extents most_extents = {};
  /// Rows may end inside a sector of memory whose other bytes nothing stores.
  bool has_gaps = false;
  /// The layers around each block, if it is otherwise dense.
  Extents ghosts = {};
  /// The points stay in the block, between a transform and the operators. It has no pieces.
  bool is_held = false;
  /// A far corner of the array that is not in memory: loads give zeros there, and stores are left out. The pieces leave
  /// it out too, which may cut one of them in two.
  std::optional<Box> missing = {};

  Index most_pieces() const;
  int fastest(int if_one_point = 0) const { return order.empty() ? if_one_point : order.back(); }
};

/// Which of a sweep's maps reaches into other ranks.
enum class Reach {
  own,
  stores,
  loads,
  bypass,  ///< It packs for an exchange, and stores the messages for its peers where they would arrive.
};

/// How a sweep's operators reach one of the pipeline's ports. A parameter has no piece, and an array has one or none.
struct PortMap {
  Port port;
  int number = 0;
  MapForm form;
  Map map = {};
};

/// One read and one write of a rank's block: `load -> body -> store`.
struct Sweep {
  /// The points that are loaded.
  Box box;
  Map load;
  Body body;
  Map store;

  Reach reach = Reach::own;
  /// Nothing needs what it loaded afterwards, so L2 may drop that instead of writing it back.
  bool discards_source = false;
  /// The points that are stored, if the body makes those differ.
  std::optional<Box> stored = {};
  /// Whose tables it reads.
  int rank = 0;
  /// Of `walked_box`.
  std::vector<Bound> extents;
  MapForm load_form;
  MapForm store_form;
  /// Used if the body has a transform.
  Tile tile;

  std::vector<PortMap> ports = {};
  /// The rank's list, if its operators work on a sphere.
  std::shared_ptr<const std::vector<WaveVector>> wave_vectors = {};
};

// ---- Moves: a kernel over many small boxes, which a table describes.

/// `target = sources[0] + sources[1] + ...`, from the left. The boxes have equal extents, and may differ by periods.
struct Move {
  Piece target;
  std::vector<Piece> sources;
};

/// What a kernel's moves have in common on all ranks.
struct MoveForm {
  /// Of the caller's arrays, and of the values that are lists in the workspace.
  Element element;
  Element wire;
  std::vector<int> lists;
  /// In bytes: the least that the caller's arrays have.
  Index alignment = 1;
  /// Without it, each move has one source.
  bool sums = false;
  /// The most dimensions along which a box has a second point.
  int dims = 1;
  /// The most ranks whose arrays one rank touches, its own included.
  int arrays = 1;
  /// No value has more elements.
  Index most_elements = 0;
  Reach reach = Reach::own;

  bool is_on_wire(const Piece& piece) const;
};

struct MoveList {
  MoveForm form;
  std::vector<Move> moves;
};

// ---- Steps.

/// One generated kernel. It has two sweeps if the second follows the first through L2, plane by plane.
struct KernelStep {
  std::vector<Sweep> sweeps;
  /// With two sweeps: the planes that the first stays ahead.
  Index lead_planes = 0;
  /// Instead of sweeps.
  std::optional<MoveList> list = {};
};

/// `count` transforms or calls, and the elements between neighbours in the source and in the target.
struct Repeat {
  Index count = 1;
  Index source_stride = 1;
  Index target_stride = 1;
};

/// cuFFT, or its stand-in on the CPU. The maps have one piece, or none.
struct LibraryStep {
  Map load;
  /// One for each dimension, the slowest first. Only the last may be real.
  std::vector<Transform> transforms;
  Map store;
  /// The library takes one batch dimension; a second is a loop of calls.
  Repeat batch;
  Repeat loop;
};

/// A dense run of a local value.
struct Message {
  int peer = 0;
  Piece piece;
};

/// A message from a rank to itself is a local copy. With `Transport::copy`, a sender writes the receiver's memory.
struct ExchangeStep {
  Transport transport = Transport::nccl;
  std::vector<Message> sends;
  std::vector<Message> receives;
};

/// Does nothing but wait and signal, at the start or the end of an execution.
struct SignalStep {};

/// Copies a tile of the caller's arrays to a GPU, or back. Each move has one source.
struct TransferStep {
  int gpu = 0;
  bool is_upload = true;
  std::vector<Move> moves = {};
};

/// Runs a program of one rank on a tile. Each map has the pieces of its array, and then those of its ports in order.
struct SliceStep {
  int gpu = 0;
  int round = 0;
  /// Along the dimensions that the round cuts. Along dimension 0 it counts members of the batch.
  Box tile = {};
  Map load = {};
  Map store = {};
};

struct Dependency {
  int rank = 0;
  int step = 0;

  bool operator==(const Dependency&) const = default;
};

struct Step {
  /// Made of fixed words and numbers, so it is safe in source and in profiles.
  std::string label;
  std::variant<KernelStep, LibraryStep, ExchangeStep, SignalStep, TransferStep, SliceStep> work;
  /// Earlier steps. Between processes each is a signal, which only this step of this rank waits for.
  std::vector<Dependency> after;
  /// The ranks in other processes that wait for this step.
  std::vector<int> signals;
  /// It does this share of the work that its label names.
  int chunk = 0;
  int chunks = 1;
  /// It moves or adds the ranks' shares of a sum, which are a few numbers and no sweep.
  bool totals_sum = false;
  /// It is a kernel in the queue of the exchanges, so that the two queues take slices in turn.
  bool is_aside = false;

  /// Exchanges run one after another, and so do all other steps. The two queues run side by side.
  bool is_exchange() const { return std::holds_alternative<ExchangeStep>(work); }
  bool is_in_second_queue() const { return is_exchange() || is_aside; }
};

/// What a halo's program has to do on one rank.
struct HaloOutline {
  /// The rank's own points in the caller's array. Its ghosts continue the same strides.
  Piece cells;
  /// Each is the rank's box and some ghosts. Together they hold every ghost that takes part, once.
  std::vector<Box> reaches;
  /// 0 for a dimension that is not periodic.
  Extents periods;
  /// The steps that `Plan::start` runs beside the caller's work. `Plan::finish` runs the rest after it.
  int started_steps = 0;
};

struct Program {
  int rank = 0;
  int ranks = 1;
  Direction direction = Direction::forward;
  /// See `Machine::shares_graph`.
  bool shares_graph = true;
  /// Whether steps may write `Buffer::source`.
  bool may_overwrite_source = false;
  /// The first is the caller's source. After the result come only a pipeline's ports, and sums, slices and tiles.
  std::vector<Value> values;
  int values_after_result = 0;
  std::vector<Step> steps;

  /// This rank's room in the caller's arrays, and every rank's in the workspace, without the library's work area.
  Index source_bytes = 0;
  Index target_bytes = 0;
  Index workspace_bytes = 0;
  Index scratch_bytes = 0;
  /// The bytes of the largest block of any rank at any stage.
  Index largest_block_bytes = 0;

  std::optional<HaloOutline> halo = {};

  int result() const { return count(values) - 1 - values_after_result; }
};

/// A halo may run in two calls.
enum class Part { whole, start, finish };

struct StepRange {
  int first = 0;
  int end = 0;
};
StepRange steps_of(const Program& program, Part part);

/// Null unless the step is a kernel of moves.
const MoveList* move_list_of(const Step& step);

/// The transport of its exchange steps, if it has any.
std::optional<Transport> link_of(const Program& program);

/// Whether it has exchanges, or signals to other processes.
bool waits_for_ranks(const Program& program);

/// For each step that does work, the indices of its chunks.
std::vector<std::vector<int>> chunks_of_steps(const Program& program);

/// The box that a sweep stores.
Box stored_box(const Sweep& sweep);

/// The box whose lines or points are dealt to threads.
Box walked_box(const Sweep& sweep);

std::vector<const Piece*> pointers_to(const Map& map);

/// What a step reads and writes. A kernel with two sweeps has two of these.
struct Accesses {
  std::vector<const Piece*> reads;
  std::vector<const Piece*> writes;
};
std::vector<Accesses> accesses_of(const Step& step);

}  // namespace wefft
