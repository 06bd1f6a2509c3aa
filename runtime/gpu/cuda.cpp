#include "runtime/gpu/cuda.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "codegen/activity.hpp"
#include "planner/base/fail.hpp"
#include "runtime/team/detached.hpp"

namespace wefft::cuda {
namespace {

// The oldest driver interface that has all that `Driver` needs.
constexpr unsigned kDriverInterface = 12000;
constexpr unsigned kInterfaceWithContextEvents = 12050;

constexpr std::chrono::milliseconds kPollPeriod{20};
// A wait spins, as CUDA's own do, until a nap would add under a thousandth to it.
constexpr std::chrono::milliseconds kLongestSpin{200};
constexpr std::chrono::microseconds kNap{100};

// CUDA forbids asking for a whole GPU's work while any thread captures. Captures run side by side, since one with NCCL
// may wait for other processes, whose threads come in any order.
struct Captures {
  std::mutex mutex;
  std::condition_variable ended;
  int under_way = 0;
};

Captures& captures() {
  static auto* const kNeverDestroyed = new Captures;
  return *kNeverDestroyed;
}

class CaptureTurn {
 public:
  CaptureTurn() {
    const std::lock_guard lock(captures().mutex);
    ++captures().under_way;
  }
  CaptureTurn(const CaptureTurn&) = delete;
  CaptureTurn& operator=(const CaptureTurn&) = delete;
  ~CaptureTurn() {
    const std::lock_guard lock(captures().mutex);
    if (--captures().under_way == 0) captures().ended.notify_all();
  }
};

// Waits until no thread captures. No capture begins while the result is held.
std::unique_lock<std::mutex> wait_for_captures(const std::function<void()>& poll) {
  while (true) {
    std::unique_lock lock(captures().mutex);
    if (captures().ended.wait_for(lock, kPollPeriod, [] { return captures().under_way == 0; })) return lock;
    lock.unlock();
    if (poll) poll();
  }
}

// The primary context that this thread last made current.
thread_local struct {
  int gpu = -1;
  CUcontext context = nullptr;
} last_primary;

// This serves drivers that cannot put a whole GPU's work into an event. A capture spoils only the start of CUDA's wait.
void wait_on_another_thread(std::unique_lock<std::mutex> no_capture, const std::function<void()>& poll) {
  std::future<void> done = run_detached([gpu = gpu_in_use()] {
    const GpuScope scope(gpu);
    check(cudaDeviceSynchronize(), "wait for the GPU");
  });
  constexpr std::chrono::milliseconds kLongestStart{200};
  done.wait_for(kLongestStart);
  no_capture.unlock();
  while (done.wait_for(kPollPeriod) != std::future_status::ready) {
    if (poll) poll();
  }
  done.get();
}

[[noreturn]] void fail_in_capture(std::string_view action) {
  fail<BadRequest>("cannot {} while a stream is being captured; do it before the capture begins", action);
}

}  // namespace

void check(cudaError_t error, std::string_view action) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // it is reported here, so a later call must not find it
  if (error == cudaErrorStreamCaptureUnsupported || error == cudaErrorStreamCaptureImplicit) fail_in_capture(action);
  fail<DeviceError>("cannot {}: {}", action, cudaGetErrorString(error));
}

void check(CUresult error, std::string_view action) {
  if (error == CUDA_SUCCESS) return;
  if (error == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) fail_in_capture(action);
  const char* text = "an unknown error";
  driver().error_string(error, &text);
  fail<DeviceError>("cannot {}: {}", action, text);
}

void require_driver_of_cuda_13(std::string_view what) {
  int version = 0;
  check(cudaDriverGetVersion(&version), "ask for the driver's version");
  if (version == 0 || version >= 13000) return;
  fail<Unsupported>(
      "the driver is for CUDA {}.{}, and cannot run {}; update it to 580 or later, or give wefft CUDA 12's libraries, "
      "as its Python package's extra cuda12 does",
      version / 1000, version % 1000 / 10, what);
}

void* find_in_driver(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &address, kDriverInterface, cudaEnableDefault, nullptr),
        "reach the driver");
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, nullptr), "reach the driver");
#endif
  if (address == nullptr) fail<Unsupported>("the driver lacks {} (interface {}); update it", name, kDriverInterface);
  return address;
}

const Driver& driver() {
  static const Driver kFound = [] {
    Driver found;
    // The runtime of CUDA 12.4 knows no later interface, so the driver is asked itself.
    void* address = nullptr;
    found.find("cuCtxRecordEvent", &address, kInterfaceWithContextEvents, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
    found.record_context = reinterpret_cast<decltype(found.record_context)>(address);
    return found;
  }();
  return kFound;
}

int gpu_in_use() {
  int gpu = 0;
  check(cudaGetDevice(&gpu), "find the current GPU");
  return gpu;
}

int attribute(cudaDeviceAttr which, int gpu) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, gpu), "read the GPU's properties");
  return value;
}

// Every call of a plan makes a scope, so the usual case, in which the GPU is current already, is one driver call.
GpuScope::GpuScope(int gpu) {
  driver().get_context(&callers_context_);
  if (callers_context_ != nullptr && callers_context_ == last_primary.context && gpu == last_primary.gpu) {
    current_ = callers_ = gpu;
    return;
  }
  callers_ = gpu_in_use();
  switch_to(gpu);
}

GpuScope::~GpuScope() {
  // A thread that has used no GPU yet is on GPU 0 only in name. Setting that would take memory there.
  if (has_switched_ && (callers_context_ != nullptr || current_ != callers_)) driver().set_context(callers_context_);
}

void GpuScope::switch_to(int gpu) {
  if (gpu == current_) return;
  check(cudaSetDevice(gpu), "use the GPU");
  has_switched_ = true;
  current_ = last_primary.gpu = gpu;
  driver().get_context(&last_primary.context);
}

void release_on(int gpu, const std::function<void()>& release) noexcept {
  try {
    const GpuScope scope(gpu);
    const RelaxedCaptureScope relaxed;
    release();
  } catch (const Error&) {
    // Nothing is left to release.
  }
}

OwnedStream make_stream(int priority) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority), "make a stream");
  return {stream, {gpu_in_use()}};
}

OwnedStream make_urgent_stream() {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "make a stream");
  return make_stream(greatest);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "make an event");
  return {event, {gpu_in_use()}};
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

void synchronize_gpu(const std::function<void()>& poll) {
  const Event done = make_event();
  {
    std::unique_lock no_capture = wait_for_captures(poll);
    if (driver().record_context == nullptr) return wait_on_another_thread(std::move(no_capture), poll);
    CUcontext context = nullptr;
    driver().get_context(&context);
    check(driver().record_context(context, done.get()), "wait for the GPU");
  }
  // The work may wait for other processes, so other threads go on meanwhile, and may capture.
  const RelaxedCaptureScope relaxed;
  const auto start = std::chrono::steady_clock::now();
  for (auto polled = start; !has_passed(done.get());) {
    const auto now = std::chrono::steady_clock::now();
    if (poll && now - polled >= kPollPeriod) {
      poll();
      polled = now;
    }
    now - start < kLongestSpin ? std::this_thread::yield() : std::this_thread::sleep_for(kNap);
  }
}

Graph capture(cudaStream_t stream, const std::function<void()>& enqueue) {
  ++activity.captures;
  const CaptureTurn turn;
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
  return {exec, {gpu_in_use()}};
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

void call_when_destroyed(cudaGraph_t graph, std::function<void()> callback) {
  using Callback = std::function<void()>;
  const auto call_once = [](void* held) { (*std::unique_ptr<Callback>(static_cast<Callback*>(held)))(); };
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, new Callback(std::move(callback)), call_once, 1, cudaUserObjectNoDestructorSync),
        "tie memory to the captured graph");
  check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove), "tie memory to the captured graph");
}

std::function<bool()> mark_graph(cudaGraph_t graph) {
  const auto token = std::make_shared<int>();
  call_when_destroyed(graph, [token] {});
  return [held = std::weak_ptr(token)] { return held.expired(); };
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
