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
#include "planner/ir/shuffle.hpp"
#include "planner/problem/choices.hpp"

namespace wefft {

/// Where a value lives. `source`, `target` and each `port` are the caller's arrays; an in-place program has only
/// `target`. `scratch` is host memory, which only a program that streams host arrays has.
enum class Buffer { source, target, workspace, port, scratch };

/// Buffers are aligned to this many bytes. The runtime copies a caller's array that is not into one that is.
constexpr Index kBufferAlignment = 16;

struct Value {
  std::string name;
  Element element;
  /// The points that this rank has, and the number of elements that hold them, gaps included.
  Box box;
  Index size = 0;
  /// The buffer and the offset in it are the same on every rank.
  Buffer buffer = Buffer::workspace;
  Index byte_offset = 0;
  /// Other ranks write some of its points.
  bool stored_by_peers = false;
  /// A list holds dense runs of points, each with a box of its own, and one point may be in several.
  bool is_list = false;
  /// The number of the pipeline's port, if the buffer is `Buffer::port`.
  int port = -1;
  /// If above 1, it is one of so many slices of an array. All but the first are named with a prime.
  int slices = 1;
  /// The points of its box that lie behind the last mode of a folded half spectrum.
  Index missing_points = 0;
  /// Steps change it in place, one after another: it is a port, a reduction's shares, or the array after a halo.
  bool is_updated = false;
};

/// Point `p` of `box` is element `offset + sum((p[d] - box.lower[d]) * strides[d])` of `value` on `rank`.
struct Piece {
  Box box;
  int rank = 0;
  int value = 0;
  Index offset = 0;
  Extents strides;

  Index offset_of(const Extents& point) const;
  /// The number of elements from the piece's first to its last, gaps included.
  Index span() const;
  /// The piece that has `points` at the same strides and origin.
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
  /// The rank's box spans the dimension, so it starts in block 0 on every rank.
  bool spans = true;
};

/// Maps with up to this many pieces travel as kernel arguments, and so can follow the caller's arrays.
constexpr int kMostInlinePieces = 32;

struct MapForm {
  Element element;
  /// The pieces are the product of these cuts, in row-major order.
  std::vector<Cut> cuts;
  std::vector<Bound> strides;
  /// The dimensions that have more than one point on some rank, from the slowest to the fastest.
  Order order;
  /// Rows along the fastest dimension start at multiples of this many elements.
  Index row_multiple = 1;
  /// Along the fastest dimension, every piece starts and ends at a multiple of this.
  Index piece_divisor = 1;
  /// Where the blocks are not regular there are no cuts, and tables along these dimensions give a point's piece.
  std::vector<int> listed_dims = {};
  int most_listed_pieces = 1;
  /// The largest extents, over all ranks, of the box that the map covers.
  Extents most_extents = {};
  /// Rows may end inside a sector of memory whose other bytes nothing stores.
  bool has_gaps = false;
  /// The layers of ghost cells around each block, if it is otherwise dense and they are alike on both sides.
  Extents ghosts = {};
  /// The points stay in shared memory or registers, or the operators have no fields there. So the map has no pieces.
  bool is_held = false;
  /// A far corner of the array that is not in memory: loads give zeros there, and stores are left out. The pieces leave
  /// it out too, which may cut one of them in two.
  std::optional<Box> missing = {};
  /// The map reorders the indices along one dimension before it applies its piece.
  std::optional<Shuffle> shuffle = {};

  Index most_pieces() const;
  int fastest(int if_one_point = 0) const { return order.empty() ? if_one_point : order.back(); }
};

/// Which of a sweep's maps reaches into other ranks.
enum class Reach {
  own,
  stores,
  loads,
  bypass,  ///< The sweep packs for an exchange, and stores its peers' messages where they would arrive.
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
  /// No later step needs what the sweep loads, so L2 may drop that instead of writing it back.
  bool discards_source = false;
  /// The points that are stored, if the body makes those differ.
  std::optional<Box> stored = {};
  /// An earlier part of the same kernel has begun the reductions of these members.
  bool continues_reductions = false;
  /// The rank that runs the sweep, and whose tables of a sphere it reads.
  int rank = 0;
  /// Bounds, over all ranks, on the extents of `walked_box`.
  std::vector<Bound> extents;
  MapForm load_form;
  MapForm store_form;
  /// The tile matters only if the body has a transform or a line operator.
  Tile tile;

  std::vector<PortMap> ports = {};
  /// The rank's wave vectors, if the operators work on a sphere.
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
  /// `element` is that of the caller's arrays, and `wire` that of the values in `lists`, which are in the workspace.
  Element element;
  Element wire;
  std::vector<int> lists;
  /// The caller's arrays are aligned to at least this many bytes.
  Index alignment = 1;
  /// The kernel adds several sources. Otherwise each move has one.
  bool sums = false;
  /// The most dimensions along which a box has a second point.
  int dims = 1;
  /// The most ranks whose arrays one rank touches, its own included.
  int arrays = 1;
  /// No value has more elements.
  Index most_elements = 0;
  Reach reach = Reach::own;

  bool is_on_wire(const Piece& piece) const { return contains(lists, piece.value); }
};

// ---- Steps.

/// One generated kernel. It has two sweeps if the second follows the first through L2, plane by plane.
struct KernelStep {
  std::vector<Sweep> sweeps;
  /// The number of planes by which the first of two sweeps stays ahead of the second.
  Index lead_planes = 0;
  /// See `KernelNode::most_blocks`.
  Index most_blocks = 0;
};

/// One generated kernel that makes a list of moves.
struct MoveStep {
  MoveForm form;
  std::vector<Move> moves;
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

/// Copies a slice of the caller's arrays to a GPU, or back. Each move has one source.
struct TransferStep {
  int gpu = 0;
  bool is_upload = true;
  std::vector<Move> moves = {};
};

/// Runs a plan of its own on a slice. Each map has the pieces of its array, and then those of its ports in order.
struct SliceStep {
  int gpu = 0;
  int round = 0;
  /// The slice's part of the round's problem. Along dimension 0 it counts members of the batch.
  Box box = {};
  Map load = {};
  Map store = {};
};

struct Dependency {
  int rank = 0;
  int step = 0;

  bool operator==(const Dependency&) const = default;
};

struct Step {
  /// The label is made of fixed words and numbers, so it is safe in source and in profiles.
  std::string label;
  std::variant<KernelStep, MoveStep, LibraryStep, ExchangeStep, SignalStep, TransferStep, SliceStep> work;
  /// The earlier steps that this one waits for. One in another process sends a signal, which only this step takes.
  std::vector<Dependency> after = {};
  /// The ranks in other processes that wait for this step.
  std::vector<int> signals = {};
  /// The step does chunk number `chunk` of the work that its label names.
  int chunk = 0;
  int chunks = 1;
  /// The step moves or combines the ranks' shares of reductions. Those are a few numbers, and count as no sweep.
  bool totals_sum = false;
  /// The step is a kernel in the queue of the exchanges, since it waits for a link, or both queues take slices in turn.
  bool is_aside = false;

  /// Exchanges run one after another, and so do all other steps. The two queues run side by side.
  bool is_exchange() const { return std::holds_alternative<ExchangeStep>(work); }
  bool is_in_second_queue() const { return is_exchange() || is_aside; }
};

/// What a halo has to do on one rank.
struct HaloOutline {
  /// The rank's own points in the caller's array. Its ghosts continue the same strides.
  Piece cells;
  /// Each of these boxes is the rank's own and some ghosts. Together they hold every ghost that takes part, once.
  std::vector<Box> reaches;
  /// The length of each periodic dimension, and 0 for the others.
  Extents periods;
  /// The steps that `Plan::start` runs beside the caller's work. `Plan::finish` runs the rest after it.
  int started_steps = 0;
  /// The least alignment that the array may have, in bytes.
  Index alignment = 1;
  bool fills = true;
  /// The value that the halo leaves, in the memory of the one that `cells` names.
  int result = 0;
};

struct Program {
  int rank = 0;
  int ranks = 1;
  Direction direction = Direction::forward;
  /// All ranks are in one process, and run as one graph.
  bool shares_graph = true;
  /// Whether steps may write `Buffer::source`.
  bool may_overwrite_source = false;
  /// The first is the caller's source. Those that share memory take it in the order of their numbers.
  std::vector<Value> values;
  int result = 0;
  std::vector<Step> steps;

  /// The bytes of this rank's arrays, and of every rank's workspace without cuFFT's work area.
  Index source_bytes = 0;
  Index target_bytes = 0;
  Index workspace_bytes = 0;
  Index scratch_bytes = 0;
  /// The bytes of the largest block that any rank has at any point of the program.
  Index largest_block_bytes = 0;

  /// The program is a halo alone, or else a pipeline that may have some among its stages.
  std::optional<HaloOutline> halo = {};
  std::vector<HaloOutline> halo_stages = {};

  std::vector<HaloOutline> all_halos() const { return halo ? std::vector{*halo} : halo_stages; }
};

/// The steps that a call runs: a halo may be split into a start and a finish.
enum class Part { whole, start, finish };

struct StepRange {
  int first = 0;
  int end = 0;
};
StepRange steps_of(const Program& program, Part part);

/// The transport of the program's exchange steps, if it has any.
std::optional<Transport> link_of(const Program& program);

/// Whether the program has exchanges, or signals to other processes.
bool waits_for_ranks(const Program& program);

/// Groups the indices of the steps that are chunks of the same work. Signal steps are left out.
std::vector<std::vector<int>> chunks_of_steps(const Program& program);

/// Whether the step is a kernel that leaves room for others while it waits for a link.
bool leaves_room(const Step& step);

/// The box that a sweep stores.
Box stored_box(const Sweep& sweep);

/// The box whose lines, points or butterflies are dealt to threads.
Box walked_box(const Sweep& sweep);

/// What one sweep, or a step without sweeps, reads and writes.
struct Accesses {
  std::vector<const Piece*> reads;
  std::vector<const Piece*> writes;
  Reach reach = Reach::own;
};
std::vector<Accesses> accesses_of(const Step& step);

}  // namespace wefft
