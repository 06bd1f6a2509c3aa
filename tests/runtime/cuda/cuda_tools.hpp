// The caller's side of CUDA: streams, graphs and delays.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>

namespace wefft::test {

inline void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

using OwnedStream = std::shared_ptr<CUstream_st>;

/// It does not wait for the default stream, which would hide a missing dependency.
inline OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

/// Holds the stream back for longer than a small transform takes, so that work which fails to wait overtakes it.
inline void delay(cudaStream_t stream) {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::microseconds(500)); };
  check_cuda(cudaLaunchHostFunc(stream, sleep, nullptr));
}

inline void copy_on(cudaStream_t stream, void* target, const void* source, std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToDevice, stream));
}

/// A graph that the caller captures and owns.
class CallersGraph {
 public:
  template <class Enqueue>
  CallersGraph(cudaStream_t stream, const Enqueue& enqueue) {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    try {
      enqueue();
    } catch (...) {
      // A capture that stayed open would fail every later test.
      cudaStreamEndCapture(stream, &graph);
      throw;
    }
    check_cuda(cudaStreamEndCapture(stream, &graph));
    graph_ = {graph, cudaGraphDestroy};
    cudaGraphExec_t executable = nullptr;
    check_cuda(cudaGraphInstantiate(&executable, graph));
    executable_ = {executable, cudaGraphExecDestroy};
  }

  void launch(cudaStream_t stream) const { check_cuda(cudaGraphLaunch(executable_.get(), stream)); }
  cudaGraph_t get() const { return graph_.get(); }

 private:
  std::shared_ptr<CUgraph_st> graph_;
  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace wefft::test
