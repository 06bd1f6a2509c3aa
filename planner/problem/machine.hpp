// What the planner knows about the hardware. It is plain data, so that a plan for a cluster can be made anywhere.
#pragma once

#include <string>

#include "planner/base/geometry.hpp"
#include "planner/base/groups.hpp"

namespace wefft {

constexpr Index kGigabyte = 1000000000;
/// A link between GPUs carries packets of up to a cache line, each with a header.
constexpr Index kLinkPacketBytes = 128;

/// The defaults describe an H100.
struct Gpu {
  /// The compute capability times ten.
  int arch = 90;
  int multiprocessors = 132;
  int threads_per_multiprocessor = 2048;
  int blocks_per_multiprocessor = 32;
  int registers_per_multiprocessor = 65536;
  Index shared_bytes_per_multiprocessor = Index{228} << 10;
  Index shared_bytes_per_block = Index{227} << 10;
  Index l2_bytes = Index{50} << 20;
  /// The bandwidths are from data sheets. The memory's counts reads and writes together; a link's is one way.
  Index memory_bytes_per_s = 3350 * kGigabyte;
  Index peer_bytes_per_s = 450 * kGigabyte;
  /// This link leads to the host, and through it to the node's GPUs that are not peers.
  Index host_bytes_per_s = 64 * kGigabyte;

  auto operator<=>(const Gpu&) const = default;
};

/// Every GPU that has clusters runs those of this many blocks.
constexpr int kPortableClusterBlocks = 8;

/// The most blocks of a cluster, or 1 on a GPU that has none.
int most_cluster_blocks(const Gpu& gpu);

/// Replaces each of a GPU's figures by `function(member pointer, figure)`, to find what unlike GPUs have in common.
template <class Function>
Gpu map_limits(Gpu gpu, Function function) {
  for (int Gpu::*limit : {&Gpu::arch, &Gpu::multiprocessors, &Gpu::threads_per_multiprocessor,
                          &Gpu::blocks_per_multiprocessor, &Gpu::registers_per_multiprocessor}) {
    gpu.*limit = static_cast<int>(function(limit, gpu.*limit));
  }
  for (Index Gpu::*limit : {&Gpu::shared_bytes_per_multiprocessor, &Gpu::shared_bytes_per_block, &Gpu::l2_bytes,
                            &Gpu::memory_bytes_per_s, &Gpu::peer_bytes_per_s, &Gpu::host_bytes_per_s}) {
    gpu.*limit = function(limit, gpu.*limit);
  }
  return gpu;
}

/// A typical card of an architecture from sm_75 to sm_120. Throws `BadRequest` for older ones.
Gpu typical_gpu(int arch);

/// The shares of data-sheet bandwidths that large transfers reach.
struct Efficiency {
  double memory = 0.87;
  /// These three hold within a node: for stores and copies into peers, for NCCL, and for MPI.
  double peer = 0.8;
  double nccl = 0.65;
  double mpi = 0.8;
  /// This holds between nodes, for any transport.
  double network = 0.85;
  /// This holds for copies between a GPU and pinned memory.
  double staging = 0.6;

  double in_node(Transport transport) const {
    return transport == Transport::nccl ? nccl : transport == Transport::mpi ? mpi : peer;
  }
};

/// What only the cost model needs, besides the GPU's own bandwidths.
struct Speeds {
  /// The bandwidth that each GPU has to other nodes, one way.
  Index network_bytes_per_s = 25 * kGigabyte;
  double launch_us = 3;
  /// Each message of an exchange takes this long.
  double message_us = 1;
  /// Each exchange, or wait for a signal, takes one of these latencies.
  double node_latency_us = 5;
  double network_latency_us = 15;
  Efficiency efficiency = {};
};

/// Who drives the ranks, which decides the transports that can join them.
enum class Ranks { local, gpu_processes, cpu_processes };

struct Machine {
  int ranks = 1;
  Ranks driven_as = Ranks::local;
  Gpu gpu = {};
  Groups nodes = {};
  /// The ranks that can map each other's memory. A group lies within a node.
  Groups peers = {};
  /// Whether every rank's MPI takes pointers into its device. If not, messages go through the host.
  bool gpu_aware_mpi = true;
  /// The processes have no MPI, and its messages go over wefft's own connections.
  bool messages_use_tcp = false;
  /// Why NCCL cannot join the ranks. It is empty if NCCL can.
  std::string why_no_nccl = {};
  /// Why some ranks of one node are not peers, if that is known.
  std::string why_no_peers = {};
  /// The ranks that share a GPU, and so its bandwidths.
  Groups gpus = Groups::of_size(1);
  Speeds speeds = {};
  /// The name is free text from a machine file.
  std::string name = {};
  /// MPI is far faster than NCCL here, so it carries the messages unless the caller asks for NCCL.
  bool prefers_mpi = false;
  /// Kernels may load from peers. Over PCIe a load waits for its answer, and is far slower than a store.
  bool peer_loads = true;
  /// Plans are made often and may run only once. So tiny arrays get the kernels that compile fastest, and each
  /// direction is compiled at its first call. Only a context of one process can do that.
  bool compiles_sparingly = false;

  bool has_several_gpus() const { return gpus.first_outsider(ranks) < ranks; }
  /// Whether all ranks are in one graph. Edges then order their steps, and an execution ends on all before the next.
  bool shares_graph() const { return driven_as == Ranks::local; }
};

/// Why two ranks are not peers, as part of an error message.
std::string why_not_peers(const Machine& machine, int a, int b);

}  // namespace wefft
