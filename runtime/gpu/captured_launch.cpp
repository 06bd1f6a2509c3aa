#include "runtime/gpu/captured_launch.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "planner/geometry.hpp"

namespace wefft {
namespace {

using cuda::check;
using cuda::driver;

constexpr std::string_view kAction = "inspect a captured kernel";

std::uint64_t word_of(const std::byte* address) { return reinterpret_cast<std::uintptr_t>(address); }

auto shape_of(const CUDA_KERNEL_NODE_PARAMS& p) {
  return std::tie(p.func, p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ, p.sharedMemBytes);
}

// Empty unless the graph is one chain of kernels.
std::vector<cudaGraphNode_t> kernel_chain(const cuda::Graph& graph) {
  std::size_t size = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &size), kAction);
  std::vector<cudaGraphNode_t> nodes(size);
  if (size > 0) check(cudaGraphGetNodes(graph.get(), nodes.data(), &size), kAction);
  for (std::size_t index = 0; index < size; ++index) {
    cudaGraphNodeType type{};
    check(cudaGraphNodeGetType(nodes[index], &type), kAction);
    const std::vector<cudaGraphNode_t> parents = cuda::parents_of(nodes[index]);
    const bool follows = index == 0 ? parents.empty() : parents == std::vector{nodes[index - 1]};
    if (type != cudaGraphNodeTypeKernel || !follows) return {};
  }
  return nodes;
}

}  // namespace

CapturedLaunch::CapturedLaunch(cudaGraphNode_t node) {
  check(driver().read_kernel_node(node, &parameters_), kAction);
  if (parameters_.kernelParams == nullptr) return;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  while (driver().parameter_info(parameters_.func, starts_.size(), &offset, &bytes) == CUDA_SUCCESS) {
    const void* parameter = parameters_.kernelParams[starts_.size()];
    starts_.push_back(words_.size());
    words_.resize(words_.size() + ceil_div(static_cast<Index>(bytes), sizeof words_[0]));
    std::memcpy(words_.data() + starts_.back(), parameter, bytes);
  }
}

bool CapturedLaunch::learn(const Ends& own_ends, const CapturedLaunch& other, const Ends& other_ends) {
  if (words_.empty() || shape_of(parameters_) != shape_of(other.parameters_) || starts_ != other.starts_) return false;
  for (std::size_t word = 0; word < words_.size(); ++word) {
    if (words_[word] == other.words_[word]) continue;
    const auto offset_from = [&](int end) { return words_[word] - word_of(own_ends[end]); };
    const auto follows = [&](int end) { return word_of(other_ends[end]) + offset_from(end) == other.words_[word]; };
    const int end = follows(0) ? 0 : 1;
    if (!follows(end)) return false;
    pointers_.push_back({word, end, offset_from(end)});
  }
  return true;
}

void CapturedLaunch::repoint(cudaGraphExec_t graph, cudaGraphNode_t node, const Ends& ends) {
  if (pointers_.empty()) return;
  for (const Pointer& pointer : pointers_) words_[pointer.word] = word_of(ends[pointer.end]) + pointer.offset;
  addresses_.clear();
  for (std::size_t start : starts_) addresses_.push_back(words_.data() + start);
  parameters_.kernelParams = addresses_.data();
  check(driver().update_kernel_node(graph, node, &parameters_), "point cuFFT at new arrays");
}

std::optional<std::vector<CapturedLaunch>> learn_launches(const cuda::Graph& graph, const Ends& ends,
                                                          const cuda::Graph& other, const Ends& other_ends) {
  const std::vector<cudaGraphNode_t> nodes = kernel_chain(graph);
  const std::vector<cudaGraphNode_t> other_nodes = kernel_chain(other);
  if (nodes.empty() || nodes.size() != other_nodes.size()) return {};
  std::vector<CapturedLaunch> launches;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (!launches.emplace_back(nodes[index]).learn(ends, CapturedLaunch(other_nodes[index]), other_ends)) return {};
  }
  return launches;
}

std::vector<cudaGraphNode_t> chain_to(cudaGraphNode_t tip, std::size_t length) {
  std::vector<cudaGraphNode_t> nodes{tip};
  while (nodes.size() < length) nodes.push_back(cuda::parents_of(nodes.back()).at(0));
  std::reverse(nodes.begin(), nodes.end());
  return nodes;
}

}  // namespace wefft
