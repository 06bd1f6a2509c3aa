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
  KernelTask(GpuBackend& backend, int local, const GpuKernel& kernel, KernelLaunch launch, const Addresses& addresses)
      : local_(local), parameters_(kernel.parameters()), arguments_(std::move(launch.arguments)) {
    if (launch.blocks > std::numeric_limits<int>::max()) {
      fail<OverLimit>("a kernel needs {} blocks, and CUDA's limit is 2^31 - 1; use more ranks", launch.blocks);
    }
    parameters_.gridDimX = static_cast<unsigned>(launch.blocks);
    std::vector<std::uint64_t>& tables = launch.tables.words;
    if (tables.empty()) return;
    addresses.relocate(launch.tables.relocations, nullptr, tables);
    const std::size_t bytes = tables.size() * sizeof tables[0];
    tables_ = backend.allocate(local, bytes);
    cudaStream_t stream = backend.local_rank(local).stream.get();
    check(cudaMemcpyAsync(tables_.get(), tables.data(), bytes, cudaMemcpyHostToDevice, stream),
          "upload a kernel's tables");
  }

  void enqueue(const Addresses& addresses, cudaStream_t stream, NodeOptions options) override {
    addresses.resolve(local_, arguments_, tables_.get(), words_);
    void* argument = words_.data();
    CUlaunchAttribute early_start{};
    early_start.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early_start.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{parameters_.gridDimX,
                                1,
                                1,
                                parameters_.blockDimX,
                                1,
                                1,
                                parameters_.sharedMemBytes,
                                stream,
                                &early_start,
                                options.overlaps_previous ? 1U : 0U};
    check(driver().launch(&config, parameters_.func, &argument, nullptr), "launch a kernel");
    if (!options.repointable) return;
    const cuda::CaptureState capture = cuda::capture_state(stream);
    nodes_[capture.graph] = {capture.tips.front(), words_};
  }

  void repoint(const Addresses& addresses, cudaGraph_t captured, cudaGraphExec_t graph) override {
    Node& node = nodes_.at(captured);
    addresses.resolve(local_, arguments_, tables_.get(), words_);
    if (words_ == node.words) return;
    void* argument = words_.data();
    CUDA_KERNEL_NODE_PARAMS parameters = parameters_;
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
  CUDA_KERNEL_NODE_PARAMS parameters_;
  Relocatable arguments_;
  Memory tables_;
  std::vector<std::uint64_t> words_;
  /// A halo's kernel is in the graph of the whole, and in that of its start or finish.
  std::map<cudaGraph_t, Node> nodes_;
};

// cuFFT's kernels are opaque, so they sit in a child graph that is captured again for new arrays. Patching their
// parameters is faster, but counting those takes a failing driver call, which compute-sanitizer reports to users.
class LibraryTask : public GpuTask {
 public:
  LibraryTask(const GpuBackend& backend, int local, const LibraryStep& step, std::unique_ptr<CufftPlan> plan)
      : child_graph_stream_(backend.local_rank(local).child_graph_stream.get()),
        local_(local),
        step_(step),
        plan_(std::move(plan)) {}

  void enqueue(const Addresses& addresses, cudaStream_t stream, NodeOptions options) override {
    if (!options.repointable) return transform(addresses, stream);
    node_ = cuda::append_child(stream, capture(addresses));
    node_ends_ = ends(addresses);
  }

  void repoint(const Addresses& addresses, cudaGraph_t /*captured*/, cudaGraphExec_t graph) override {
    if (ends(addresses) == node_ends_) return;
    check(cudaGraphExecChildGraphNodeSetParams(graph, node_, capture(addresses).get()), "point cuFFT at new arrays");
    node_ends_ = ends(addresses);
  }

 private:
  using Ends = std::pair<std::byte*, std::byte*>;

  Ends ends(const Addresses& addresses) const { return {addresses.of(step_.load[0]), addresses.of(step_.store[0])}; }

  void transform(const Addresses& addresses, cudaStream_t stream) const {
    const auto [source, target] = ends(addresses);
    plan_->enqueue(source, target, addresses.scratch[local_].library, stream);
  }

  cuda::Graph capture(const Addresses& addresses) const {
    return cuda::capture(child_graph_stream_, [&] { transform(addresses, child_graph_stream_); });
  }

  cudaStream_t child_graph_stream_;
  int local_;
  const LibraryStep& step_;
  std::unique_ptr<CufftPlan> plan_;
  cudaGraphNode_t node_ = nullptr;
  Ends node_ends_;
};

}  // namespace

GpuKernel::GpuKernel(const KernelSource& source, const std::string& cubin) {
  CUmodule module = nullptr;
  check(driver().load_module(&module, cubin.data()), "load " + source.name);
  module_.reset(module);
  check(driver().get_function(&parameters_.func, module, source.name.c_str()), "find " + source.name);
  check(driver().set_attribute(parameters_.func, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               static_cast<int>(source.shared_bytes)),
        "give shared memory to " + source.name);
  parameters_.gridDimY = parameters_.gridDimZ = parameters_.blockDimY = parameters_.blockDimZ = 1;
  parameters_.blockDimX = source.threads;
  parameters_.sharedMemBytes = static_cast<unsigned>(source.shared_bytes);
}

KernelResources GpuKernel::resources() const {
  KernelResources resources;
  check(driver().get_attribute(&resources.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, parameters_.func), "inspect a kernel");
  check(driver().get_attribute(&resources.spilled_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, parameters_.func),
        "inspect a kernel");
  return resources;
}

std::unique_ptr<GpuTask> make_kernel_task(GpuBackend& backend, int local, const GpuKernel& kernel, KernelLaunch launch,
                                          const Addresses& addresses) {
  return std::make_unique<KernelTask>(backend, local, kernel, std::move(launch), addresses);
}

std::unique_ptr<GpuTask> make_library_task(const GpuBackend& backend, int local, const LibraryStep& step,
                                           std::unique_ptr<CufftPlan> plan) {
  return std::make_unique<LibraryTask>(backend, local, step, std::move(plan));
}

}  // namespace wefft
