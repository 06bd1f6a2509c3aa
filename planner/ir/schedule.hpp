// One direction of a plan for all ranks at once, as a graph of single-assignment values. Passes rewrite this, so that
// no two ranks can decide differently.
#pragma once

#include <vector>

#include "planner/ir/node.hpp"

namespace wefft {

enum class ValueKind {
  source,  ///< The source, the result and the ports are the caller's.
  result,
  port,
  temporary,
  nothing,    ///< The input of operators that take no fields. It has their points, and no memory.
  shares,     ///< The ranks' shares of one kernel's reductions, which are a few numbers.
  messages,   ///< A halo's messages, one after another. Its array is their room on each rank.
  work_area,  ///< The workspace of a `SliceNode`.
};

/// Where a value lives. It is the same on every rank.
struct Place {
  Buffer buffer = Buffer::workspace;
  Index byte_offset = 0;
  Index bytes = 0;

  bool overlaps(const Place& other) const;
};

/// An array as one node leaves it. `Value` is one rank's part of that.
struct GlobalValue {
  DistributedArray array;
  ValueKind kind = ValueKind::temporary;
  /// It is in the host's memory, and not in that of the ranks.
  bool on_host = false;
  /// The port that it stands for, as an operand of operators.
  int port = -1;
  /// A value that is sliced is cut at multiples of this; see `Split::part`.
  Extents grain = {};
  /// The last pass sets the place. That of a sliced value is its whole ring.
  Place place = {};
  /// Where the array's spill is in the workspace.
  Index spill_offset = 0;
};

/// One of a pipeline's ports, as the caller holds it. Tables and sums are a row on each rank; a parameter is empty.
struct PortArray {
  Port port;
  Space space = Space::real;
  DistributedArray array;
};

struct Schedule {
  static constexpr int kSource = 0;

  Direction direction = Direction::forward;
  bool in_place = false;
  bool may_overwrite_source = false;
  bool shares_graph = true;
  Links links = {};
  /// The GPUs among which each program deals its slices. Each has a workspace of its own.
  int gpus = 1;
  std::vector<PortArray> ports = {};

  /// A rewrite leaves behind the values that no node names any more.
  std::vector<GlobalValue> values = {};
  int result = kSource;
  /// The nodes are in the order in which they run.
  std::vector<Node> nodes = {};
  /// The factor that the result still needs, until `place_scales` has given it to a kernel.
  double result_scale = 1;

  /// The last pass sets these.
  Index workspace_bytes = 0;
  Index scratch_bytes = 0;

  int add(GlobalValue value);
  /// Replaces the nodes from `first` to `last`, each of which feeds the next, by the node `kept`. That gets the first's
  /// input and the last's output.
  void fuse(int first, int last, int kept);

  const DistributedArray& source() const { return values[kSource].array; }
  const DistributedArray& target() const { return values[result].array; }
  /// The room that a rank's source needs. In place, it holds the result too, and whole elements of either.
  Index source_bytes(int rank) const;
  Index target_bytes(int rank) const { return in_place ? source_bytes(rank) : target().bytes(rank); }

  /// L: the bytes of the largest block that any rank has at any time.
  Index largest_block_bytes() const;

  /// The arrays of a node's first input and first output.
  const DistributedArray& input(int node) const { return values[nodes[node].inputs.front()].array; }
  const DistributedArray& output(int node) const { return values[nodes[node].outputs.front()].array; }
  DistributedArray& input(int node) { return values[nodes[node].inputs.front()].array; }
  DistributedArray& output(int node) { return values[nodes[node].outputs.front()].array; }
  ValueKind input_kind(int node) const { return values[nodes[node].inputs.front()].kind; }
  /// The node that writes a value, or -1 if the caller does.
  int producer(int value) const;
  /// The first node that has the value as its first input, or -1.
  int consumer(int value) const;
  /// The number of the port with this name, or -1.
  int port_named(std::string_view name) const;
  /// The operand of a kernel that stands for one of its ports.
  int operand_for(int node, const Port& port) const;
  bool has_operators() const;

  /// Whether the node's first output is the next node's first input. It is false for a number out of range.
  bool feeds_next(int node) const;
  /// Whether the node reaches into other ranks' memory itself, with no exchange.
  bool redistributes(int node) const;
  bool stores_to_peers(int node) const { return redistributes(node) && !nodes[node].pulls(); }
  /// Whether the node packs for an exchange that it bypasses.
  bool bypasses(int node) const { return feeds_next(node) && nodes[node + 1].is_bypassed(); }
  /// Whether the node is the second sweep of a plane kernel.
  bool is_second_half(int node) const { return node > 0 && nodes[node - 1].leads_planes(); }
  bool reads_slices(int node) const { return node > 0 && nodes[node - 1].split.alive > 0; }
  bool is_sliced(int node) const { return reads_slices(node) || nodes[node].split.alive > 0; }
  /// Whether a node leaves one of its outputs in a ring of slices.
  bool is_in_slices(int node, int value) const {
    return nodes[node].split.alive > 0 && values[value].kind == ValueKind::temporary;
  }
  /// The first node that may still have work left when this one starts.
  int first_concurrent(int node) const;

  /// Each rank runs a kernel on its block of this distribution.
  const Distribution& kernel_distribution(int node) const {
    return (nodes[node].pulls() ? output(node) : input(node)).distribution;
  }
  /// A kernel's sweep with its forms, body and tile, but no rank's maps.
  Sweep sweep_form(int node) const;
};

}  // namespace wefft
