// Which rank's ghosts stand for which rank's cells.
#pragma once

#include <vector>

#include "planner/ir/distributed_array.hpp"

namespace wefft {

/// Ghosts of one rank that stand for cells of another, or of the same. Ghosts' indices run on beyond the array's ends.
struct Contact {
  int holder = 0;
  int owner = 0;
  Box ghosts;
  /// What is added to a cell's indices to give its ghost's: a multiple of each period.
  Extents shift;

  Box cells() const;
};

/// The most that any rank trades with other ranks.
struct ContactBounds {
  /// The points of its ghosts that others own, and of the others' ghosts that it owns.
  Index held = 0;
  Index served = 0;
  Index neighbours = 0;
  /// The contacts that it holds, those with itself included.
  Index contacts = 0;
};

/// Two ranks are neighbours if either holds ghosts of the other.
struct Neighbourhood {
  /// The problem must be a valid halo.
  Neighbourhood(const Problem& problem, Distribution distribution);
  Neighbourhood(DistributedArray with_ghosts, const Halo& halo);

  DistributedArray array;
  /// Both are by dimension. A period is 0 where there is none.
  GhostLayers widths;
  Extents periods;
  bool corners = true;

  /// The rank's box with its ghosts or, without corners, one such box for each axis.
  std::vector<Box> reaches(int rank) const;

  /// Both lists are in the order of the other rank, and then of the shifts. On a regular grid they cost O(their size).
  std::vector<Contact> held_by(int rank) const;
  std::vector<Contact> served_by(int rank) const;
  /// The other ranks in either list, in ascending order.
  std::vector<int> neighbours_of(int rank) const;

  /// On a regular grid it costs O(the dimensions). Throws `BadRequest` if a list of boxes has too many contacts.
  ContactBounds bounds() const;
};

/// Each message of a halo starts at a multiple of this many elements.
inline Index message_multiple(Element wire) { return kBufferAlignment / wire.bytes(); }

Box shifted(Box box, const Extents& shift);

}  // namespace wefft
