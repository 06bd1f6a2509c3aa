// What a step asks of a GPU's memory and links, before any speed is known. docs/cost-model.md has the reasons.
#pragma once

#include "planner/ir/program.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// All counts are of the bytes that would take as long at full speed, so awkward access counts for more than it moves.
struct Demand {
  /// The bytes that are read from and written to the GPU's memory.
  double memory_bytes = 0;
  /// The bytes that are sent straight to a peer, through the host's memory, and to another node.
  double peer_bytes = 0;
  double host_bytes = 0;
  double network_bytes = 0;
  /// The bytes that are copied to the host before they are sent, and from it afterwards.
  double staged_bytes = 0;
  double messages = 0;
  double launches = 0;
  Transport transport = Transport::peer;

  /// Adds `bytes` that `from` sends `to` by `transport`, without their traffic in memory.
  void add_transfer(const Machine& machine, int from, int to, double bytes);
  /// Adds a transfer, its traffic in memory, and the fixed cost of a message.
  void add_message(const Machine& machine, int from, int to, double bytes);
  /// Adds `weight` times the demand of another rank on the same GPU, whose launches hide behind these.
  void add_neighbour(const Demand& other, double weight);
};

Demand demand_of(const Machine& machine, const Program& program, const Step& step);

/// The time of a cuFFT transform along one axis, in plain copies of its array.
double library_passes(const Transform& transform, Precision precision, bool contiguous, const Gpu& gpu);

/// The time of a copy that changes the fastest dimension, in plain copies.
constexpr double kTransposingPasses = 1.1;

}  // namespace wefft
