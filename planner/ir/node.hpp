// The nodes of a schedule: each is one piece of work on all ranks, and names its operands.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "planner/ir/neighbourhood.hpp"
#include "planner/ir/split.hpp"
#include "planner/problem/links.hpp"

namespace wefft {

/// A generated sweep from its first input to its first output. Its other operands are the ports of its operators.
struct KernelNode {
  Body body = {};
  Tile tile = {};
  /// The next kernel runs in the same launch, this many planes behind. It is 0 for a launch of its own.
  Index lead_planes = 0;
  /// A kernel between two distributions either pulls, and so runs where its output lives and loads from other ranks,
  /// or runs where its input lives and stores into them.
  bool pulls = false;
  /// If this is not 0, the kernel waits for a link beside other kernels, and so many blocks take its tiles in turn.
  Index most_blocks = 0;
};

/// A call of cuFFT, with a transform for each dimension, the slowest first.
struct LibraryNode {
  std::vector<Transform> transforms;
};

/// Messages from its input to its output.
struct ExchangeNode {
  Pairs pairs;
  /// The node before it stores the messages for its own rank and its peers where they would arrive.
  bool bypassed = false;
};

/// A generated kernel over the many small boxes of a halo. One packs what the neighbours need, and the other unpacks or
/// adds what they sent.
struct MovesNode {
  std::shared_ptr<const Neighbourhood> halo;
  /// It fills the ghosts, or else adds them into their owners.
  bool fills = true;
  bool packs = true;
  /// Some neighbours are peers.
  bool has_peers = false;
  /// The least alignment that the caller's arrays may have, in bytes.
  Index alignment = 1;
  /// The arrays whose ghosts one rank may store straight into, its own included.
  int filled_arrays = 1;

  bool fills_peers() const { return filled_arrays > 1; }
};

/// Copies a slice of each input to the output in the same place, between the host's memory and a GPU's.
struct TransferNode {
  bool is_upload = true;
};

/// Runs a plan of its own on each slice of a streamed array. Its last output is that plan's workspace.
struct SliceNode {
  int round = 0;
  /// The batch and the shape of the problem that is sliced.
  Extents extents = {};
};

struct Node {
  std::variant<KernelNode, LibraryNode, ExchangeNode, MovesNode, TransferNode, SliceNode> work = KernelNode{};
  /// These are numbers of the schedule's values.
  std::vector<int> inputs = {};
  std::vector<int> outputs = {};
  /// Each part is a step of its own.
  Split split = {};
  /// Each chunk needs only the same chunk of the node before, and not all of it.
  bool overlaps_previous = false;

  /// Gives null for another kind of node.
  template <class Work>
  Work* as() {
    return std::get_if<Work>(&work);
  }
  template <class Work>
  const Work* as() const {
    return std::get_if<Work>(&work);
  }
  /// The node of this kind in a kernel's body, or null.
  template <class Wanted>
  const Wanted* in_body() const {
    return as<KernelNode>() != nullptr ? find_node<Wanted>(as<KernelNode>()->body) : nullptr;
  }

  bool is_exchange() const { return as<ExchangeNode>() != nullptr; }
  bool is_bypassed() const { return is_exchange() && as<ExchangeNode>()->bypassed; }
  /// Whether it is an exchange, and peers store some of its output themselves.
  bool has_stores_by_peers() const { return is_bypassed() && as<ExchangeNode>()->pairs.has_peers; }
  bool is_copy() const { return as<KernelNode>() != nullptr && as<KernelNode>()->body.empty(); }
  /// Whether it is a kernel that passes over all of its input, and so can take on more work at no cost.
  bool is_full_sweep() const { return as<KernelNode>() != nullptr && in_body<Symmetrize>() == nullptr; }
  bool pulls() const { return as<KernelNode>() != nullptr && as<KernelNode>()->pulls; }
  bool leaves_room() const { return as<KernelNode>() != nullptr && as<KernelNode>()->most_blocks > 0; }
  bool leads_planes() const { return as<KernelNode>() != nullptr && as<KernelNode>()->lead_planes > 0; }
  /// Whether it runs the user's operators.
  bool has_operators() const { return in_body<Apply>() != nullptr && !in_body<Apply>()->operators.empty(); }
  /// Whether it transforms a factor of an axis, alone or as a leg.
  bool transforms_factor() const {
    const auto is_factor = [](const Transform& transform) { return transform.factor.has_value(); };
    return as<KernelNode>() != nullptr && std::ranges::any_of(transforms_of(as<KernelNode>()->body), is_factor);
  }
  /// The first transform that it generates, or null.
  const Transform* generated_transform() const {
    return as<KernelNode>() != nullptr ? first_transform_of(as<KernelNode>()->body) : nullptr;
  }
};

}  // namespace wefft
