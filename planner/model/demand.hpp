// What a step asks of a GPU's memory and links, before any speed is known. docs/cost-model.md has the reasons.
#pragma once

#include "planner/ir/program.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Bytes are those that would take as long at full speed: awkward access counts for more than it moves.
struct Demand {
  /// Read plus written.
  double memory_bytes = 0;
  /// One way, by the path that they take.
  double peer_bytes = 0;
  double host_bytes = 0;
  double network_bytes = 0;
  /// Copied to the host before they are sent, and from it afterwards.
  double staged_bytes = 0;
  double messages = 0;
  double launches = 0;
  Transport transport = Transport::peer;

  /// Adds `bytes` that `from` sends `to` by `transport`, without their traffic in memory.
  void add_transfer(const Machine& machine, int from, int to, double bytes);
  /// The same with it, and with the cost of a message.
  void add_message(const Machine& machine, int from, int to, double bytes);
  /// Adds `weight` times the demand of another rank on the same GPU, whose launches hide behind these.
  void add_neighbour(const Demand& other, double weight);
};

Demand demand_of(const Machine& machine, const Program& program, const Step& step);

/// The time of a cuFFT transform along one axis, in plain copies of its array.
double library_passes(const Transform& transform, Precision precision, bool contiguous, const Gpu& gpu);

/// The same for a copy that changes the fastest dimension.
constexpr double kTransposingPasses = 1.1;

}  // namespace wefft
