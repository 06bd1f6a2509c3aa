// A stream of the caller's on a GPU, and nothing on the CPU, so that one test serves both in any build.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "build_config.hpp"
#include "wefft/context.hpp"
#if WEFFT_HAVE_CUDA
#include "tests/runtime/cuda/cuda_tools.hpp"
#endif

namespace wefft::test {

class CallersStream {
 public:
  Stream get() const { return stream_.get(); }

#if WEFFT_HAVE_CUDA
  explicit CallersStream(const Context& context) : stream_(context.on_gpu() ? make_stream() : nullptr) {}
  void hold_back() const {
    if (stream_) delay(get());
  }
  /// Outside wefft, so only the watchdog can end it if a rank is lost.
  void wait() const {
    if (stream_) check_cuda(cudaStreamSynchronize(get()));
  }
  /// Returns what replays the work as a graph.
  std::function<void()> capture(const std::function<void()>& work) const {
    return [graph = CallersGraph(get(), work), stream = get()] { graph.launch(stream); };
  }
  /// Past wefft, which refuses to copy once its context has failed.
  std::vector<double> read(const void* array, std::size_t bytes) const {
    std::vector<double> values(bytes / sizeof(double));
    check_cuda(cudaMemcpyAsync(values.data(), array, bytes, cudaMemcpyDefault, get()));
    wait();
    return values;
  }
#else
  explicit CallersStream(const Context& /*context*/) {}
  void hold_back() const {}
  void wait() const {}
  std::function<void()> capture(const std::function<void()>& work) const { return work; }
  std::vector<double> read(const void* /*array*/, std::size_t /*bytes*/) const { return {}; }
#endif

 private:
  std::shared_ptr<CUstream_st> stream_;
};

}  // namespace wefft::test
