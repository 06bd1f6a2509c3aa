// Pointing a library's captured kernels at other arrays, which is several times faster than capturing them again.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "runtime/gpu/cuda.hpp"

namespace wefft {

/// A library call's source and target.
using Ends = std::array<std::byte*, 2>;

/// A copy of one kernel node's launch, and which words of its parameters follow which end.
class CapturedLaunch {
 public:
  explicit CapturedLaunch(cudaGraphNode_t node);

  /// Learns the words from the same launch as captured for other arrays. False if anything else differs too.
  bool learn(const Ends& own_ends, const CapturedLaunch& other, const Ends& other_ends);
  /// Changes `node` of `graph`, which must be this launch.
  void repoint(cudaGraphExec_t graph, cudaGraphNode_t node, const Ends& ends);

 private:
  struct Pointer {
    std::size_t word;
    int end;
    std::uint64_t offset;
  };

  CUDA_KERNEL_NODE_PARAMS parameters_{};
  std::vector<std::uint64_t> words_;
  /// The word at which each parameter starts.
  std::vector<std::size_t> starts_;
  std::vector<Pointer> pointers_;
  std::vector<void*> addresses_;
};

/// The launches of `graph` in order, ready to be repointed; nothing unless both graphs are the same chain of kernels
/// but for the addresses of their ends.
std::optional<std::vector<CapturedLaunch>> learn_launches(const cuda::Graph& graph, const Ends& ends,
                                                          const cuda::Graph& other, const Ends& other_ends);

/// The last `length` nodes of the chain that ends in `tip`, in order.
std::vector<cudaGraphNode_t> chain_to(cudaGraphNode_t tip, std::size_t length);

}  // namespace wefft
