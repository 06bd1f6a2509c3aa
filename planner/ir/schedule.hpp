// One direction of a transform for all ranks at once. Passes rewrite this, so that no two ranks can decide differently.
#pragma once

#include <algorithm>
#include <vector>

#include "planner/ir/distributed_array.hpp"
#include "planner/ir/halo_schedule.hpp"
#include "planner/ir/program.hpp"
#include "planner/problem/links.hpp"

namespace wefft {

enum class OperationKind { kernel, library, exchange };

/// A rank's block, or each of its messages, cut along `dim` into `parts` as blocks are.
struct Chunks {
  int dim = 0;
  int parts = 1;

  bool operator==(const Chunks&) const = default;
};

struct Operation {
  OperationKind kind = OperationKind::kernel;
  Body body = {};
  Tile tile = {};
  /// The next kernel runs in the same launch, this many planes behind. 0 if it is a launch of its own.
  Index lead_planes = 0;
  /// A kernel between two distributions runs where its output lives and loads from other ranks. Otherwise it runs
  /// where its input lives, and stores into them.
  bool pulls = false;
  /// Of an exchange: the kernel before it stores the messages for its own rank and its peers into their receive
  /// buffers.
  bool bypassed = false;
  /// Some rank has such a peer.
  bool reaches_peers = false;
  /// A step for each.
  Chunks chunks = {};
  /// Each chunk needs only the same chunk of the operation before, and not all of it.
  bool overlaps_previous = false;
  /// Its array never exists whole: the next kernel takes each chunk, a slice, before its room is used again.
  bool stores_slices = false;

  bool is_exchange() const { return kind == OperationKind::exchange; }
  bool is_copy() const { return kind == OperationKind::kernel && body.empty(); }
  /// A kernel that passes over all of its input, and so can take more work for nothing.
  bool is_full_sweep() const { return kind == OperationKind::kernel && find_node<Symmetrize>(body) == nullptr; }
};

struct Place {
  Buffer buffer = Buffer::workspace;
  Index byte_offset = 0;

  bool operator==(const Place&) const = default;
};

/// One of a pipeline's ports, as the caller holds it. Tables and sums are a row on each rank; a parameter is empty.
struct PortArray {
  Port port;
  Space space = Space::real;
  DistributedArray array;
  /// Of a sum over several ranks: which of the schedule's totals adds their shares.
  std::optional<int> total = {};
};

struct Schedule {
  Direction direction = Direction::forward;
  bool in_place = false;
  bool may_overwrite_source = false;
  bool shares_graph = true;
  Links links = {};

  /// A chain: operation `i` turns array `i` into array `i + 1`. The ends are the caller's.
  std::vector<DistributedArray> arrays = {};
  std::vector<Operation> operations = {};

  /// One for each array, from the last pass.
  std::vector<Place> places = {};
  Index workspace_bytes = 0;
  /// Two slices are under way at once, and the odd ones lie this far behind their array's place.
  Index odd_slice_offset = 0;
  /// In place of operations, between two arrays that are both the caller's.
  std::optional<HaloSchedule> halo = {};

  std::vector<PortArray> ports = {};
  /// They run afterwards, wholly in the workspace. Each starts from the ranks' shares of a sum, and ends in its port.
  std::vector<Schedule> totals = {};

  bool redistributes(int operation) const {
    return operations[operation].kind == OperationKind::kernel &&
           arrays[operation].distribution != arrays[operation + 1].distribution;
  }

  bool stores_to_peers(int operation) const { return redistributes(operation) && !operations[operation].pulls; }
  bool bypasses(int operation) const { return operation + 1 < count(operations) && operations[operation + 1].bypassed; }
  /// It is the second sweep of a plane kernel.
  bool is_second_half(int operation) const { return operation > 0 && operations[operation - 1].lead_planes > 0; }
  bool is_slice(int array) const { return array > 0 && operations[array - 1].stores_slices; }
  bool is_sliced(int operation) const { return is_slice(operation) || is_slice(operation + 1); }
  /// The first operation that may still have work left when this one starts.
  int first_concurrent(int operation) const;

  /// Each rank runs the kernel on its block of this.
  const Distribution& kernel_distribution(int operation) const {
    return arrays[operations[operation].pulls ? operation + 1 : operation].distribution;
  }

  /// The room that a rank's source needs. In place, it holds the result too, and whole elements of either.
  Index source_bytes(int rank) const {
    if (!in_place) return arrays.front().bytes(rank);
    return round_up(std::max(arrays.front().bytes(rank), arrays.back().bytes(rank)),
                    std::max(arrays.front().element.bytes(), arrays.back().element.bytes()));
  }

  /// What the operators read or write for a port.
  const DistributedArray& array_of_port(int port) const {
    return ports[port].total ? totals[*ports[port].total].arrays.front() : ports[port].array;
  }
  /// An operation's sweep with its forms, body and tile, but no rank's maps.
  Sweep sweep_form(int operation) const;
};

}  // namespace wefft
