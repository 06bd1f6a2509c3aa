// What all ranks of a halo share: its steps, its buffers and its transports.
#pragma once

#include "planner/ir/neighbourhood.hpp"

namespace wefft {

struct Blueprint;

/// One direction. Each rank packs into its outbox or its peers' inboxes, exchanges, and unpacks or adds its inbox.
struct HaloSchedule {
  Neighbourhood neighbourhood;
  Element wire;
  /// Some neighbours are peers, and some are joined by the link.
  bool has_peers = false;
  bool has_link = false;
  /// The arrays whose ghosts one rank may store straight into, its own included.
  int filled_arrays = 1;
  /// In bytes: the least that the caller's arrays may have.
  Index alignment = 1;
  Index largest_block_bytes = 0;
  /// In elements. The inbox is at the start of the workspace, and the outbox behind it.
  Index inbox_size = 0;
  Index outbox_size = 0;

  bool fills_peers() const { return filled_arrays > 1; }
  bool has_inbox() const { return has_link || (has_peers && !fills_peers()); }
  /// Each neighbour's run starts at a multiple of this many elements.
  Index run_multiple() const { return kBufferAlignment / wire.bytes(); }
};

/// Fills in a blueprint that has its problem, its machine and its grid.
void plan_halo(Blueprint& blueprint);

/// Costs O(the rank's contacts), and as much again for each peer whose inbox it stores into.
Program make_halo_program(const Blueprint& blueprint, Direction direction, int rank);

}  // namespace wefft
