// Asks the driver about addresses. None of these queries fails for a bad one, or spoils a capture.
#include <algorithm>

#include "runtime/gpu/cuda.hpp"
#include "runtime/memory/memory_map.hpp"

namespace wefft {
namespace {

// The id of an allocation is never used again, but stays when its access changes.
std::uint64_t stamp_of(std::uint64_t id, unsigned access_flags) {
  return id * (CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE + 1) + access_flags;
}

// What `cudaMallocAsync` gives in a capture has no memory until the graph runs.
std::optional<Mapping> allocation_in_capture(Address address, int gpu, Stream stream) {
  const cuda::GpuScope scope(gpu);
  cudaGraph_t graph = cuda::capture_state(stream).graph;
  if (graph == nullptr) return {};
  std::size_t size = 0;
  cuda::check(cudaGraphGetNodes(graph, nullptr, &size), "look an array up");
  std::vector<cudaGraphNode_t> nodes(size);
  if (size > 0) cuda::check(cudaGraphGetNodes(graph, nodes.data(), &size), "look an array up");

  std::optional<Mapping> longest;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    cuda::check(cudaGraphNodeGetType(node, &type), "look an array up");
    if (type != cudaGraphNodeTypeMemAlloc) continue;
    cudaMemAllocNodeParams allocation{};
    cuda::check(cudaGraphMemAllocNodeGetParams(node, &allocation), "look an array up");
    const Address end = address_of(allocation.dptr) + allocation.bytesize;
    // A graph may free an address and use it again.
    if (address < address_of(allocation.dptr) || end <= (longest ? longest->end : address)) continue;
    const int owner = allocation.poolProps.location.id;
    const bool has_access =
        owner == gpu || std::ranges::any_of(std::span(allocation.accessDescs, allocation.accessDescCount),
                                            [&](const cudaMemAccessDesc& access) { return access.location.id == gpu; });
    longest = {0, end, end, owner, has_access ? Permission::write : Permission::none};
  }
  return longest;
}

class DriversMemoryMap : public MemoryMap {
 public:
  std::optional<Mapping> mapping_at(Address address, int gpu, Stream stream) const override {
    Mapping mapping;
    std::uint64_t id = 0;
    unsigned flags = 0;
    unsigned type = 0;
    unsigned is_managed = 0;
    unsigned is_from_cuda_malloc = 0;
    CUmemoryPool pool = nullptr;
    CUdeviceptr start = 0;
    std::size_t bytes = 0;
    cuda::ask_about<CU_POINTER_ATTRIBUTE_BUFFER_ID, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                    CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE>(
        address, id, flags, type, mapping.owner, is_managed, is_from_cuda_malloc, pool, start, bytes);
    if (type == 0) return allocation_in_capture(address, gpu, stream);
    mapping.stamp = stamp_of(id, flags);
    // Pinned memory may have another address on the GPU, and its range is then given there.
    if (address - start >= bytes) return {};
    mapping.end = start + bytes;
    if (type == CU_MEMORYTYPE_HOST) mapping.owner = kNoGpu;
    if (is_managed != 0 || is_from_cuda_malloc != 0 || pool != nullptr) mapping.limit = mapping.end;
    mapping.permission = Permission::write;
    if (is_managed != 0 || (is_from_cuda_malloc != 0 && mapping.owner == gpu)) return mapping;

    // These answers are for the current GPU, which so far was the caller's.
    const cuda::GpuScope scope(gpu);
    CUdeviceptr on_gpu = 0;
    cuda::ask_about<CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,
                    CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE>(address, on_gpu, flags,
                                                                                               start, bytes);
    // The range of virtual memory is all that was reserved, mapped or not.
    if (!mapping.limit && address - start < bytes) mapping.end = std::min<Address>(mapping.end, start + bytes);
    // Peer access covers all memory from cudaMalloc, and some pinned memory has another address on the GPU.
    if (is_from_cuda_malloc != 0 && on_gpu == address) return mapping;
    if (type == CU_MEMORYTYPE_HOST && on_gpu != address) flags = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
    mapping.permission = flags == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE ? Permission::write
                         : flags == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ    ? Permission::read
                                                                             : Permission::none;
    return mapping;
  }

  std::uint64_t stamp_at(Address address) const override {
    std::uint64_t id = 0;
    unsigned flags = 0;
    cuda::ask_about<CU_POINTER_ATTRIBUTE_BUFFER_ID, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS>(address, id, flags);
    return stamp_of(id, flags);
  }

  bool reaches_pageable(int gpu) const override { return cuda::attribute(cudaDevAttrPageableMemoryAccess, gpu) != 0; }
};

}  // namespace

const MemoryMap& drivers_memory_map() {
  static const auto* const kNeverDestroyed = new DriversMemoryMap;  // plans may run in a handler at exit
  return *kNeverDestroyed;
}

}  // namespace wefft
