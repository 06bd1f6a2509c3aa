// The passes that send an exchange through a ring of slices. That saves its buffers, and lets the kernels beside it
// work while other slices travel.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

constexpr int kMostRingShare = 32;

/// Gives exchanges rings as `Choices::ring` asks, where that takes less workspace. Without that choice it gives them to
/// stores into peers for `Choices::chunks`, where that takes no sweep and no workspace more. It comes before copies are
/// fused, so that each exchange still has a kernel of its own on either side.
void choose_rings(Schedule& schedule, Choices& choices);

/// Runs each kernel that stores into peers beside the local kernels around it. It comes after tiles are chosen.
void overlap_peer_stores(Schedule& schedule, const Gpu& gpu, const Choices& choices);

}  // namespace wefft
