#include "runtime/gpu/gpu_tasks.hpp"

#include <limits>
#include <map>

#include "planner/base/fail.hpp"

namespace wefft {
namespace {

using cuda::check;
using cuda::driver;

class KernelTask : public GpuTask {
 public:
  KernelTask(GpuBackend& backend, int local, const CompiledKernel& kernel, KernelLaunch launch,
             const Addresses& addresses)
      : local_(local),
        kernel_(kernel.load<GpuKernel>(local, backend.local_rank(local).gpu)),
        arguments_(std::move(launch.arguments)) {
    if (launch.blocks > std::numeric_limits<int>::max()) {
      fail<OverLimit>("a kernel needs {} blocks, and CUDA's limit is 2^31 - 1; use more ranks", launch.blocks);
    }
    blocks_ = static_cast<unsigned>(launch.blocks);
    std::vector<std::uint64_t>& tables = launch.tables.words;
    if (tables.empty()) return;
    addresses.relocate(launch.tables.relocations, nullptr, tables);
    const std::size_t bytes = tables.size() * sizeof tables[0];
    tables_ = backend.allocate_without_freeing(local, bytes);
    cudaStream_t stream = backend.local_rank(local).stream.get();
    check(cudaMemcpyAsync(tables_.get(), tables.data(), bytes, cudaMemcpyHostToDevice, stream),
          "upload a kernel's tables");
  }

  void enqueue(const Addresses& addresses, cudaStream_t stream, NodeOptions options) override {
    addresses.resolve(local_, arguments_, tables_.get(), words_);
    void* argument = words_.data();
    check(kernel_->launch(blocks_, &argument, stream, options.overlaps_previous), "launch a kernel");
    if (!options.repointable) return;
    const cuda::CaptureState capture = cuda::capture_state(stream);
    nodes_[capture.graph] = {capture.tips.front(), words_};
  }

  void repoint(const Addresses& addresses, cudaGraph_t captured, cudaGraphExec_t graph) override {
    Node& node = nodes_.at(captured);
    addresses.resolve(local_, arguments_, tables_.get(), words_);
    if (words_ == node.words) return;
    void* argument = words_.data();
    CUDA_KERNEL_NODE_PARAMS parameters = kernel_->parameters();
    parameters.gridDimX = blocks_;
    parameters.kernelParams = &argument;
    check(driver().update_kernel_node(graph, node.handle, &parameters), "point a kernel at new arrays");
    node.words.swap(words_);
  }

 private:
  struct Node {
    cudaGraphNode_t handle = nullptr;
    std::vector<std::uint64_t> words;
  };

  int local_;
  std::shared_ptr<const GpuKernel> kernel_;
  unsigned blocks_ = 0;
  Relocatable arguments_;
  Memory tables_;
  std::vector<std::uint64_t> words_;
  /// A halo's kernel is in the graph of the whole, and in that of its start or finish.
  std::map<cudaGraph_t, Node> nodes_;
};

}  // namespace

GpuKernel::GpuKernel(const KernelSource& source, const std::string& cubin) {
  CUmodule module = nullptr;
  const CUresult loaded = driver().load_module(&module, cubin.data());
  if (loaded == CUDA_ERROR_INVALID_IMAGE || loaded == CUDA_ERROR_NO_BINARY_FOR_GPU)
    cuda::require_driver_of_cuda_13("kernels that a later NVRTC has compiled");
  check(loaded, "load " + source.name);
  module_.reset(module);
  check(driver().get_function(&parameters_.func, module, source.name.c_str()), "find " + source.name);
  check(driver().set_attribute(parameters_.func, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               static_cast<int>(source.shared_bytes)),
        "give shared memory to " + source.name);
  // By default a cluster's blocks take different multiprocessors, which leaves more of their places empty.
  if (source.cluster_blocks > 1) {
    check(driver().set_attribute(parameters_.func, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                 CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING),
          "let the blocks of " + source.name + " share multiprocessors");
  }
  if (source.cluster_blocks > kPortableClusterBlocks) {
    check(driver().set_attribute(parameters_.func, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
          "allow large clusters for " + source.name);
  }
  parameters_.gridDimY = parameters_.gridDimZ = parameters_.blockDimY = parameters_.blockDimZ = 1;
  parameters_.blockDimX = source.threads;
  parameters_.sharedMemBytes = static_cast<unsigned>(source.shared_bytes);
}

CUresult GpuKernel::launch(unsigned blocks, void** arguments, cudaStream_t stream, bool overlaps_previous) const {
  CUlaunchAttribute early_start{};
  early_start.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early_start.value.programmaticStreamSerializationAllowed = 1;
  CUlaunchConfig config{blocks, 1, 1, parameters_.blockDimX, 1, 1, parameters_.sharedMemBytes, stream, &early_start, 0};
  config.numAttrs = overlaps_previous ? 1 : 0;
  return driver().launch(&config, parameters_.func, arguments, nullptr);
}

std::unique_ptr<GpuTask> make_kernel_task(GpuBackend& backend, int local, const CompiledKernel& kernel,
                                          KernelLaunch launch, const Addresses& addresses) {
  return std::make_unique<KernelTask>(backend, local, kernel, std::move(launch), addresses);
}

}  // namespace wefft
