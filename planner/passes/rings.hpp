// Sends exchanges through rings of slices, which saves their buffers. It works on a schedule whose copies are not fused
// yet, so that each exchange still has a kernel of its own on either side.
#pragma once

#include <functional>
#include <map>

#include "planner/ir/sliced_run.hpp"

namespace wefft {

constexpr int kMostRingShare = 32;

/// Gives exchanges rings as `Choices::ring` asks, where that takes less workspace.
void choose_rings(Schedule& schedule, const Choices& choices);

/// The dimension of each exchange's slices, by the node that packs for it.
using RingDims = std::map<int, int>;
/// Gives a run its parts, by `cut_run`.
using CutRun = std::function<void(Schedule&, const SlicedRun&)>;

/// Whether the node packs blocks for an exchange, or stores them into peers.
bool packs_blocks(const Schedule& schedule, int node);
/// In one way each exchange takes its slowest dimension, and in the other its fastest.
std::vector<RingDims> ways_to_slice(const Schedule& schedule);
Schedule with_copies_fused(Schedule schedule);
/// Returns the schedule with these rings and its copies fused, or nothing if that cannot run.
std::optional<Schedule> with_rings(Schedule schedule, const RingDims& dims, const Choices& choices, const CutRun& cut);
/// The run gets at most the parts of `wanted`, along its own dimension.
void cut_run(Schedule& schedule, const SlicedRun& run, Split wanted);

}  // namespace wefft
