// CUDA's errors as exceptions, its handles as owners, and the few driver calls that the runtime API lacks.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace wefft::cuda {

/// `action` completes "cannot ...".
void check(cudaError_t error, std::string_view action);
void check(CUresult error, std::string_view action);

/// Throws `Unsupported` if the driver is too old for `what`, which comes from CUDA 13. A build for CUDA 12 starts on
/// such a driver, and may then find only CUDA 13's libraries.
void require_driver_of_cuda_13(std::string_view what);

/// Finds a function of the driver through the runtime, so that wefft starts on machines without a driver.
void* find_in_driver(const char* name);
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name being declared
#define WEFFT_FROM_DRIVER(member, call) decltype(&call) member = decltype(&call)(find_in_driver(#call))

struct Driver {
  WEFFT_FROM_DRIVER(error_string, cuGetErrorString);
  WEFFT_FROM_DRIVER(load_module, cuModuleLoadData);
  WEFFT_FROM_DRIVER(unload_module, cuModuleUnload);
  WEFFT_FROM_DRIVER(get_function, cuModuleGetFunction);
  WEFFT_FROM_DRIVER(get_attribute, cuFuncGetAttribute);
  WEFFT_FROM_DRIVER(set_attribute, cuFuncSetAttribute);
  WEFFT_FROM_DRIVER(launch, cuLaunchKernelEx);
  WEFFT_FROM_DRIVER(update_kernel_node, cuGraphExecKernelNodeSetParams);
  WEFFT_FROM_DRIVER(batch_memory_operations, cuStreamBatchMemOp);
  WEFFT_FROM_DRIVER(get_context, cuCtxGetCurrent);
  WEFFT_FROM_DRIVER(set_context, cuCtxSetCurrent);
  WEFFT_FROM_DRIVER(pointer_attributes, cuPointerGetAttributes);
  WEFFT_FROM_DRIVER(destroy_graph, cuGraphDestroy);
  WEFFT_FROM_DRIVER(find, cuGetProcAddress);
  /// This is `cuCtxRecordEvent`, and null before the driver for CUDA 12.5.
  CUresult (*record_context)(CUcontext, CUevent) = nullptr;
};
const Driver& driver();

int gpu_in_use();
int attribute(cudaDeviceAttr which, int gpu);

/// Asks for all attributes in one call, which starts no GPU. Those that the address lacks stay zero.
template <CUpointer_attribute... kAttributes, class... Answer>
void ask_about(CUdeviceptr address, Answer&... answers) {
  std::array attributes{kAttributes...};
  std::array<void*, sizeof...(kAttributes)> places{&answers...};
  check(driver().pointer_attributes(attributes.size(), attributes.data(), places.data(), address), "look an array up");
}

/// Makes a GPU current, and gives the caller's context back at the end of the scope, be it a primary one or not.
class GpuScope {
 public:
  explicit GpuScope(int gpu);
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope();

  void switch_to(int gpu);

 private:
  int callers_ = 0;
  CUcontext callers_context_ = nullptr;
  int current_ = -1;
  bool has_switched_ = false;
};

/// Lets this thread allocate, free and wait without spoiling a capture of the caller's. It starts the current GPU,
/// so it belongs inside a `GpuScope`.
class RelaxedCaptureScope {
 public:
  RelaxedCaptureScope() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCaptureScope(const RelaxedCaptureScope&) = delete;
  RelaxedCaptureScope& operator=(const RelaxedCaptureScope&) = delete;
  ~RelaxedCaptureScope() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Calls `release` with `gpu` current, unless CUDA has failed or shut down and taken everything with it.
void release_on(int gpu, const std::function<void()>& release) noexcept;

/// Destroys a handle with its own GPU current, since the runtime would otherwise start the thread's current GPU.
template <auto kDestroy>
struct Destroyer {
  int gpu = 0;

  template <class Handle>
  void operator()(Handle handle) const {
    release_on(gpu, [handle] { kDestroy(handle); });
  }
};
struct GraphDestroyer {
  void operator()(cudaGraph_t graph) const { driver().destroy_graph(graph); }
};
using OwnedStream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
using Graph = std::unique_ptr<CUgraph_st, GraphDestroyer>;
using GraphExec = std::unique_ptr<CUgraphExec_st, Destroyer<cudaGraphExecDestroy>>;

/// These make their handles on the current GPU. The kernels of an urgent stream start ahead of those of other streams.
OwnedStream make_stream(int priority = 0);
OwnedStream make_urgent_stream();
Event make_event(unsigned flags = cudaEventDisableTiming);

/// Makes later work on `waiter` wait for the work now on `stream`. `event` is of the stream's GPU.
void wait_for(cudaStream_t waiter, cudaStream_t stream, cudaEvent_t event);

bool has_passed(cudaEvent_t event);
double elapsed_ms(cudaEvent_t start, cudaEvent_t end);

/// Waits for the work that the current GPU has now. A long wait calls `poll` every 20 ms, and ends if that throws.
void synchronize_gpu(const std::function<void()>& poll);

Graph capture(cudaStream_t stream, const std::function<void()>& enqueue);
GraphExec instantiate(const Graph& graph, unsigned flags = 0);

struct CaptureState {
  /// The graph is null if the stream is not being captured.
  cudaGraph_t graph = nullptr;
  unsigned long long id = 0;
  /// The nodes that the next one will follow.
  std::span<const cudaGraphNode_t> tips;
};
CaptureState capture_state(cudaStream_t stream);

/// CUDA calls back once the graph and its instances are gone, on a thread that must not call CUDA.
void call_when_destroyed(cudaGraph_t graph, std::function<void()> callback);
/// Returns a test, for any thread, of whether the graph and its instances are gone and their launches are over.
std::function<bool()> mark_graph(cudaGraph_t graph);

/// Adds a copy of `child` to the stream's capture, as one node.
cudaGraphNode_t append_child(cudaStream_t stream, const Graph& child);

}  // namespace wefft::cuda
