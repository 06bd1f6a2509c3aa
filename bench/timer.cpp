#include "bench/timer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "build_config.hpp"
#include "runtime/state.hpp"

#if WEFFT_HAVE_CUDA
#include "runtime/gpu/cuda.hpp"
#endif

namespace wefft::bench {
namespace {

// A sample is enough launches back to back to hide the host's latency; long work gets fewer samples.
constexpr double kSampleMs = 2;
constexpr double kTotalMs = 40;
constexpr int kFewestSamples = 5;
constexpr int kMostSamples = 15;

double slowest(const Context& context, double ms) {
  constexpr double kNanoseconds = 1e6;
  const std::int64_t negated = detail::Access::state(context)->team.minimum(-std::llround(ms * kNanoseconds));
  return static_cast<double>(-negated) / kNanoseconds;
}

// `sample(n)` is the time of n runs.
double median_of_samples(const Context& context, const std::function<double(int)>& sample) {
  sample(1);
  const double estimate = std::max(slowest(context, sample(1)), 1e-3);
  const int runs = static_cast<int>(std::ceil(kSampleMs / estimate));
  std::vector<double> times(std::clamp(static_cast<int>(kTotalMs / (estimate * runs)), kFewestSamples, kMostSamples));
  for (double& time : times) time = slowest(context, sample(runs)) / runs;
  return median(times);
}

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

double host_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double time_ms(const Context& context, const Work& work) {
#if WEFFT_HAVE_CUDA
  if (context.on_gpu()) {
    context.synchronize();
    const cuda::GpuScope scope(context.gpu());
    const cuda::OwnedStream stream = cuda::make_stream();
    const cuda::Event start = cuda::make_event(cudaEventDefault);
    const cuda::Event stop = cuda::make_event(cudaEventDefault);
    return median_of_samples(context, [&](int runs) {
      cuda::check(cudaEventRecord(start.get(), stream.get()), "start the clock");
      for (int run = 0; run < runs; ++run) work(stream.get());
      cuda::check(cudaEventRecord(stop.get(), stream.get()), "stop the clock");
      cuda::check(cudaEventSynchronize(stop.get()), "finish the timed work");
      float ms = 0;
      cuda::check(cudaEventElapsedTime(&ms, start.get(), stop.get()), "read the clock");
      return double{ms};
    });
  }
#endif
  return median_of_samples(context, [&](int runs) {
    return host_ms([&] {
      for (int run = 0; run < runs; ++run) work(nullptr);
    });
  });
}

double graph_ms(const Context& context, const Work& work) {
#if WEFFT_HAVE_CUDA
  if (context.on_gpu()) {
    const cuda::GpuScope scope(context.gpu());
    const cuda::OwnedStream capturing = cuda::make_stream();
    const cuda::GraphExec graph = cuda::instantiate(cuda::capture(capturing.get(), [&] { work(capturing.get()); }));
    return time_ms(context,
                   [&](Stream stream) { cuda::check(cudaGraphLaunch(graph.get(), stream), "replay a graph"); });
  }
#endif
  return time_ms(context, work);
}

}  // namespace wefft::bench
