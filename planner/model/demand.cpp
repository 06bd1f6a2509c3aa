#include "planner/model/demand.hpp"

#include <algorithm>
#include <bit>

#include "planner/base/match.hpp"
#include "planner/ir/brick_model.hpp"
#include "planner/ir/tile_model.hpp"

namespace wefft {
namespace {

// Rows that are not aligned cost this share of a pass more, since two blocks fetch the sectors at their ends.
constexpr double kRaggedPasses = 0.05;
// At a stride of a page, each point of a line misses the TLB, which costs this share of a pass.
constexpr Index kPageBytes = Index{2} << 20;
constexpr double kPagedPasses = 0.05;
// A plane kernel costs this many passes in place of two, if L2 holds its planes.
constexpr double kPlanePasses = 1.5;
constexpr double kPacketBytes = kLinkPacketBytes;
constexpr double kHeaderBytes = 32;
// A row of a halo's face costs at least these bytes, since nothing else is read or written near it.
constexpr double kLoneLoadBytes = 128;
constexpr double kLoneStoreBytes = 192;

double bytes_of(const Piece& piece, const Element& element) {
  return static_cast<double>(volume(piece.box)) * static_cast<double>(element.bytes());
}

// The number of neighbouring elements of a piece that neighbouring threads reach.
Index run_of(const Sweep& sweep, const MapForm& form, const Piece& piece) {
  const int fastest = form.fastest();
  const Index row = piece.box.extent[fastest];
  const Transform* transform = first_transform_of(sweep.body);
  if (transform == nullptr) {
    Index run = 1;
    for (auto dim = form.order.rbegin(); dim != form.order.rend() && piece.strides[*dim] == run; ++dim) {
      run *= piece.box.extent[*dim];
    }
    return run;
  }
  if (contains(transforms_of(sweep.body), fastest, &Transform::dim)) return row;
  // Neighbouring lines are neighbours along one dimension only.
  return fastest == leading_form(sweep).fastest() ? std::min<Index>(row, sweep.tile.lines) : 1;
}

// Adds the transfer of a piece that is reached in runs of `run` bytes, and returns its traffic in memory. A piece that
// goes to a peer counts in this rank's memory, in place of the one that comes from a peer.
double add_piece(Demand& demand, const Machine& machine, int rank, const Piece& piece, double bytes, double run) {
  const double packets = (1 + kHeaderBytes / std::min(run, kPacketBytes)) / (1 + kHeaderBytes / kPacketBytes);
  demand.add_transfer(machine, rank, piece.rank, bytes * packets);
  return bytes * std::max(1.0, kSectorBytes / run);
}

double add_map(Demand& demand, const Machine& machine, int rank, const Sweep& sweep, const Map& map,
               const MapForm& form) {
  double traffic = 0;
  for (const Piece& piece : map) {
    const auto run = static_cast<double>(run_of(sweep, form, piece) * form.element.bytes());
    traffic += add_piece(demand, machine, rank, piece, bytes_of(piece, form.element), run);
  }
  return traffic;
}

double passes_of(const Sweep& sweep, const Gpu& gpu) {
  if (first_transform_of(sweep.body) == nullptr) {
    return sweep.load_form.fastest() == sweep.store_form.fastest() ? 1 : kTransposingPasses;
  }
  if (has_legs(sweep.body)) {
    const Brick brick = brick_of(sweep);
    // The ports are part of the traffic that this multiplies.
    return brick_passes(brick, sweep.tile, gpu) / (1 + brick.passes_of_ports.value_or(0));
  }
  const Lines lines = lines_of(sweep);
  return 1 + tile_cost(lines, sweep.tile, gpu) + (lines.ragged ? kRaggedPasses : 0) +
         (lines.stride_bytes >= kPageBytes ? kPagedPasses : 0);
}

Demand kernel_demand(const Machine& machine, int rank, const KernelStep& kernel, int chunks) {
  Demand demand{.launches = 1};
  double traffic = 0;
  for (const Sweep& sweep : kernel.sweeps) {
    if (const auto* symmetrize = find_node<Symmetrize>(sweep.body)) {
      constexpr double kPlanesReadAndWritten = 4;
      const Index plane_points = volume(sweep.box) / (symmetrize->real_length / 2 + 1);
      demand.memory_bytes = kPlanesReadAndWritten * kSectorBytes * static_cast<double>(plane_points);
      return demand;
    }
    traffic += add_map(demand, machine, rank, sweep, sweep.load, sweep.load_form);
    traffic += add_map(demand, machine, rank, sweep, sweep.store, sweep.store_form);
    for (const PortMap& port : sweep.ports) {
      for (const Piece& piece : port.map) traffic += bytes_of(piece, port.form.element) / chunks;
    }
  }
  const Sweep& first = kernel.sweeps.front();
  if (kernel.sweeps.size() == 1) {
    demand.memory_bytes = traffic * passes_of(first, machine.gpu);
    return demand;
  }
  const Sweep& second = kernel.sweeps.back();
  const std::array lines{lines_of(first), lines_of(second)};
  const double plane_bytes = static_cast<double>(lines[0].transform.complex_length() * lines[0].point_bytes()) *
                             static_cast<double>(lines[1].transform.length);
  // L2 must hold the planes between the two sweeps and the two in work, and each of its two partitions keeps a copy.
  const double room = static_cast<double>(machine.gpu.l2_bytes) / 2;
  const double held = std::min(1.0, room / (plane_bytes * static_cast<double>(kernel.lead_planes + 2)));
  const double passes = 2 - held * (2 - kPlanePasses) + plane_cost(lines, {first.tile, second.tile}, machine.gpu) +
                        (lines[0].ragged || lines[1].ragged ? 2 * kRaggedPasses : 0);
  demand.memory_bytes = traffic / 2 * passes;
  return demand;
}

Demand moves_demand(const Machine& machine, const Program& program, const MoveStep& kernel) {
  Demand demand{.launches = 1};
  const auto add = [&](const Piece& piece, double least_run_bytes) {
    const Element& element = program.values[piece.value].element;
    const Order order = order_by(piece.strides);
    Index run = 1;
    for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
      if (piece.strides[*dim] == run) run *= piece.box.extent[*dim];
    }
    const auto run_bytes = static_cast<double>(run * element.bytes());
    const double bytes = bytes_of(piece, element);
    demand.memory_bytes += std::max(add_piece(demand, machine, program.rank, piece, bytes, run_bytes),
                                    bytes * least_run_bytes / run_bytes);
  };
  for (const Move& move : kernel.moves) {
    add(move.target, kLoneStoreBytes);
    for (const Piece& source : move.sources) add(source, kLoneLoadBytes);
  }
  return demand;
}

Demand library_demand(const Machine& machine, const Program& program, const LibraryStep& library) {
  if (library.load.empty()) return {};
  const Piece& load = library.load.front();
  const Piece& store = library.store.front();
  const Element& element = program.values[load.value].element;
  const double traffic = bytes_of(load, element) + bytes_of(store, program.values[store.value].element);
  Demand demand;
  for (const Transform& transform : library.transforms) {
    const bool contiguous = load.strides[transform.dim] == 1 && store.strides[transform.dim] == 1;
    const double passes = library_passes(transform, element.precision, contiguous, machine.gpu);
    demand.memory_bytes += traffic * passes;
    demand.launches += static_cast<double>(library.loop.count) * static_cast<int>(passes);
  }
  return demand;
}

// Links carry both directions at once, so the fuller one counts.
Demand exchange_demand(const Machine& machine, const Program& program, const ExchangeStep& exchange) {
  const auto one_way = [&](const std::vector<Message>& messages) {
    Demand demand{.launches = 1, .transport = exchange.transport};
    for (const Message& message : messages) {
      const Element& element = program.values[message.piece.value].element;
      demand.add_message(machine, program.rank, message.peer, bytes_of(message.piece, element));
    }
    return demand;
  };
  const Demand sent = one_way(exchange.sends);
  const Demand received = one_way(exchange.receives);
  return sent.memory_bytes >= received.memory_bytes ? sent : received;
}

}  // namespace

void Demand::add_transfer(const Machine& machine, int from, int to, double bytes) {
  const bool is_direct = transport == Transport::peer || transport == Transport::copy;
  if (from == to || (is_direct && machine.gpus.joins(from, to))) return;
  const bool is_staged = transport == Transport::mpi && !machine.gpu_aware_mpi;
  if (is_staged) staged_bytes += bytes;
  if (!machine.nodes.joins(from, to)) {
    network_bytes += bytes;
  } else if (is_staged || !machine.peers.joins(from, to)) {
    host_bytes += bytes;
  } else if (!machine.gpus.joins(from, to)) {
    peer_bytes += bytes;
  }
}

void Demand::add_message(const Machine& machine, int from, int to, double bytes) {
  add_transfer(machine, from, to, bytes);
  // NCCL passes data through a buffer of its own.
  memory_bytes += (transport == Transport::nccl && from != to ? 4 : 2) * bytes;
  messages += 1;
}

void Demand::add_neighbour(const Demand& other, double weight) {
  for (double Demand::*part : {&Demand::memory_bytes, &Demand::peer_bytes, &Demand::host_bytes, &Demand::network_bytes,
                               &Demand::staged_bytes}) {
    this->*part += weight * other.*part;
  }
}

double library_passes(const Transform& transform, Precision precision, bool contiguous, const Gpu& gpu) {
  constexpr Index kLargestLibraryRadix = 127;
  constexpr double kStrided = 1.2;
  constexpr double kMixedRadix = 1.25;
  constexpr Index kLongestMixedStridedLine = 512;
  const Index length = transform.complex_length();
  const Index prime = length == 1 ? 1 : prime_factors(length).back();
  if (prime > kLargestLibraryRadix) {
    // Bluestein's algorithm: a convolution, by two transforms of a power of two that is at least twice as long.
    const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * length - 1)));
    return 2 * static_cast<double>(padded) / static_cast<double>(length) *
           library_passes({.length = padded}, precision, contiguous, gpu);
  }
  const bool is_mixed = prime > 2;
  double passes = is_mixed ? kMixedRadix : contiguous ? 1 : kStrided;
  // A radix above 7 is a small matrix product.
  if (prime > 7) passes += static_cast<double>(prime) / kLargestLibraryRadix;
  // Lines that one block cannot hold, side by side if they are strided, take a second kernel.
  const Index tile_bytes = length * (contiguous ? Element{precision, true}.bytes() : kSectorBytes);
  if (tile_bytes > gpu.shared_bytes_per_block || (is_mixed && !contiguous && length > kLongestMixedStridedLine)) {
    passes += 1;
  }
  // Only for powers of two is the untangling of a real transform part of the same kernel.
  if (transform.is_real) passes += is_mixed ? 1 : kStrided - 1;
  return passes;
}

Demand demand_of(const Machine& machine, const Program& program, const Step& step) {
  return match(
      step.work, [&](const KernelStep& kernel) { return kernel_demand(machine, program.rank, kernel, step.chunks); },
      [&](const MoveStep& kernel) { return moves_demand(machine, program, kernel); },
      [&](const LibraryStep& library) { return library_demand(machine, program, library); },
      [&](const ExchangeStep& exchange) { return exchange_demand(machine, program, exchange); },
      [](const OneOf<SignalStep, TransferStep, SliceStep> auto&) { return Demand{}; });
}

}  // namespace wefft
