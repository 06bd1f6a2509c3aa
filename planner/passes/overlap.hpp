// The passes that cut exchanges, and the work beside them, into chunks: one travels while the next is computed.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

constexpr int kMostChunks = 64;

/// Gives each exchange the dimension along which it hides the most work, and makes that the slowest in its messages, so
/// that each chunk of one is a run. It comes before copies are fused.
void choose_chunks(Schedule& schedule, const Machine& machine, Choices& choices);

/// Lets each exchange overlap as much of that work as three buffers allow, and leaves the rest whole. It comes after
/// plane kernels are joined.
void overlap_chunks(Schedule& schedule);

/// Whether the node's work can be done in parts along `dim`.
bool can_be_cut_along(const Node& node, int dim);
/// Whether each piece of a kernel's maps spans its block along `dim`, so that it can be cut as that is.
bool pieces_span(const Schedule& schedule, int node, int dim);
/// Whether the node's maps, or its library call, can follow such parts and keep their rows whole.
bool maps_can_follow(const Schedule& schedule, int node, int dim);

}  // namespace wefft
