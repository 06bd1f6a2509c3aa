#include "runtime/gpu/cuda.hpp"

#include <mutex>

#include "codegen/activity.hpp"
#include "planner/fail.hpp"

namespace wefft::cuda {
namespace {

// The oldest driver interface that has all of `Driver`.
constexpr unsigned kDriverInterface = 12000;

template <class Function>
void find_in_driver(const char* name, Function& function) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &address, kDriverInterface, cudaEnableDefault, nullptr),
        "reach the driver");
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, nullptr), "reach the driver");
#endif
  if (address == nullptr) fail<Unsupported>("the driver lacks {} (interface {}); update it", name, kDriverInterface);
  function = reinterpret_cast<Function>(address);
}

// CUDA forbids waiting for a whole GPU while any thread captures, so wefft's own threads take turns.
std::recursive_mutex& capture_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

void check(cudaError_t error, std::string_view action) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // reported here, so not again by a later call
  if (error == cudaErrorStreamCaptureUnsupported || error == cudaErrorStreamCaptureImplicit) {
    fail<BadRequest>("cannot {} while a stream is being captured; do it before the capture begins", action);
  }
  fail<DeviceError>("cannot {}: {}", action, cudaGetErrorString(error));
}

void check(CUresult error, std::string_view action) {
  if (error == CUDA_SUCCESS) return;
  const char* text = "an unknown error";
  driver().error_string(error, &text);
  fail<DeviceError>("cannot {}: {}", action, text);
}

const Driver& driver() {
  static const Driver kFound = [] {
    Driver found{};
    find_in_driver("cuGetErrorString", found.error_string);
    find_in_driver("cuModuleLoadData", found.load_module);
    find_in_driver("cuModuleUnload", found.unload_module);
    find_in_driver("cuModuleGetFunction", found.get_function);
    find_in_driver("cuFuncGetAttribute", found.get_attribute);
    find_in_driver("cuFuncSetAttribute", found.set_attribute);
    find_in_driver("cuGraphExecKernelNodeSetParams", found.update_kernel_node);
    find_in_driver("cuLaunchKernelEx", found.launch);
    find_in_driver("cuStreamBatchMemOp", found.batch_memory_operations);
    find_in_driver("cuCtxGetCurrent", found.get_context);
    find_in_driver("cuCtxSetCurrent", found.set_context);
    return found;
  }();
  return kFound;
}

GpuScope::GpuScope(int gpu) {
  check(cudaGetDevice(&callers_), "find the current GPU");
  driver().get_context(&callers_context_);
  switch_to(gpu);
}

GpuScope::~GpuScope() {
  if (current_ == callers_) return;
  // A thread that has used no GPU yet is on GPU 0 only in name. Setting that would take memory there.
  if (callers_context_ == nullptr) {
    driver().set_context(nullptr);
  } else {
    cudaSetDevice(callers_);
  }
}

void GpuScope::switch_to(int gpu) {
  if (gpu != current_) check(cudaSetDevice(gpu), "use the GPU");
  current_ = gpu;
}

void release_on(int gpu, const std::function<void()>& release) noexcept {
  const RelaxedCaptureScope relaxed;
  try {
    const GpuScope scope(gpu);
    release();
  } catch (const Error&) {
    // Nothing is left to release.
  }
}

OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  return OwnedStream(stream);
}

OwnedStream make_urgent_stream() {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "make a stream");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest), "make a stream");
  return OwnedStream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "make an event");
  return Event(event);
}

void wait_for(cudaStream_t waiter, cudaStream_t stream, cudaEvent_t event) {
  if (waiter == stream) return;
  check(cudaEventRecord(event, stream), "order two streams");
  check(cudaStreamWaitEvent(waiter, event), "order two streams");
}

bool has_passed(cudaEvent_t event) {
  const cudaError_t state = cudaEventQuery(event);
  if (state != cudaErrorNotReady) check(state, "finish a step");
  return state == cudaSuccess;
}

double elapsed_ms(cudaEvent_t start, cudaEvent_t end) {
  float ms = 0;
  check(cudaEventElapsedTime(&ms, start, end), "read the clock");
  return ms;
}

void synchronize_gpu() {
  const std::lock_guard lock(capture_mutex());
  check(cudaDeviceSynchronize(), "wait for the GPU");
}

Graph capture(cudaStream_t stream, const std::function<void()>& enqueue) {
  ++activity.captures;
  const std::lock_guard lock(capture_mutex());
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "begin a capture");
  cudaGraph_t graph = nullptr;
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "capture the steps");
  return Graph(graph);
}

GraphExec instantiate(const Graph& graph, unsigned flags) {
  cudaGraphExec_t exec = nullptr;
  check(cudaGraphInstantiate(&exec, graph.get(), flags), "instantiate the graph");
  return GraphExec(exec);
}

CaptureState capture_state(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* tips = nullptr;
  std::size_t tip_count = 0;
  unsigned long long id = 0;
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* edges = nullptr;
  check(cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &edges, &tip_count), "use this stream");
#else
  check(cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &tip_count), "use this stream");
#endif
  if (status == cudaStreamCaptureStatusInvalidated) fail<BadRequest>("the stream's capture has already failed; end it");
  return status == cudaStreamCaptureStatusActive ? CaptureState{graph, id, {tips, tip_count}} : CaptureState{};
}

cudaGraphNode_t append_child(cudaStream_t stream, const Graph& child) {
  const CaptureState state = capture_state(stream);
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddChildGraphNode(&node, state.graph, state.tips.data(), state.tips.size(), child.get()),
        "add a child graph");
#if CUDART_VERSION >= 13000
  check(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies),
        "add a child graph");
#else
  check(cudaStreamUpdateCaptureDependencies(stream, &node, 1, cudaStreamSetCaptureDependencies), "add a child graph");
#endif
  return node;
}

}  // namespace wefft::cuda
