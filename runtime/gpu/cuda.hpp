// CUDA's errors as exceptions, its handles as owners, and the few driver calls that the runtime API lacks.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace wefft::cuda {

/// `action` completes "cannot ...".
void check(cudaError_t error, std::string_view action);
void check(CUresult error, std::string_view action);

/// Found through the runtime, so that wefft starts on machines without a driver.
struct Driver {
  decltype(&cuGetErrorString) error_string;
  decltype(&cuModuleLoadData) load_module;
  decltype(&cuModuleUnload) unload_module;
  decltype(&cuModuleGetFunction) get_function;
  decltype(&cuFuncGetAttribute) get_attribute;
  decltype(&cuFuncSetAttribute) set_attribute;
  decltype(&cuLaunchKernelEx) launch;
  decltype(&cuGraphExecKernelNodeSetParams) update_kernel_node;
  decltype(&cuStreamBatchMemOp) batch_memory_operations;
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
};
const Driver& driver();

/// Gives the caller's current GPU back at the end of the scope.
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
};

/// Lets this thread allocate, free and wait without spoiling a capture of the caller's.
class RelaxedCaptureScope {
 public:
  RelaxedCaptureScope() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCaptureScope(const RelaxedCaptureScope&) = delete;
  RelaxedCaptureScope& operator=(const RelaxedCaptureScope&) = delete;
  ~RelaxedCaptureScope() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// For a destructor: calls `release` with `gpu` current, unless CUDA has failed or shut down and taken everything with
/// it.
void release_on(int gpu, const std::function<void()>& release) noexcept;

template <auto kDestroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    kDestroy(handle);
  }
};
using OwnedStream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
using Graph = std::unique_ptr<CUgraph_st, Destroyer<cudaGraphDestroy>>;
using GraphExec = std::unique_ptr<CUgraphExec_st, Destroyer<cudaGraphExecDestroy>>;

/// On the current GPU.
OwnedStream make_stream();
/// Its kernels start ahead of those of other streams.
OwnedStream make_urgent_stream();
Event make_event(unsigned flags = cudaEventDisableTiming);

/// Makes later work on `waiter` wait for the work now on `stream`. `event` is of the stream's GPU.
void wait_for(cudaStream_t waiter, cudaStream_t stream, cudaEvent_t event);

bool has_passed(cudaEvent_t event);
double elapsed_ms(cudaEvent_t start, cudaEvent_t end);

void synchronize_gpu();

Graph capture(cudaStream_t stream, const std::function<void()>& enqueue);
GraphExec instantiate(const Graph& graph, unsigned flags = 0);

struct CaptureState {
  /// Null if the stream is not being captured.
  cudaGraph_t graph = nullptr;
  unsigned long long id = 0;
  /// What the next node will follow.
  std::span<const cudaGraphNode_t> tips;
};
CaptureState capture_state(cudaStream_t stream);

/// Adds a copy of `child` to the stream's capture, as one node.
cudaGraphNode_t append_child(cudaStream_t stream, const Graph& child);

}  // namespace wefft::cuda
