#include "runtime/measure/timer.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <numeric>

#include "build_config.hpp"
#include "runtime/plan/state.hpp"

#if WEFFT_HAVE_CUDA
#include "runtime/gpu/cuda.hpp"
#endif

namespace wefft {
namespace {

// A sample is enough launches back to back to hide the host's latency; long work gets fewer samples.
constexpr double kSampleMs = 2;
constexpr double kTotalMs = 40;
constexpr int kFewestSamples = 5;
constexpr int kMostSamples = 15;

// Processes that share a GPU take turns of a few ms on it, and a sample must span many of those.
constexpr double kJobSampleMs = 50;
constexpr double kJobTotalMs = 700;
constexpr double kMostJobSamples = 7;

// Returns the time of the given number of runs.
using Sample = std::function<double(int)>;

double median_of_samples(double care, const Sample& sample) {
  sample(1);
  const double estimate = std::max(sample(1), 1e-3);
  const int runs = static_cast<int>(std::ceil(care * kSampleMs / estimate));
  std::vector<double> times(
      std::clamp(static_cast<int>(care * kTotalMs / (estimate * runs)), kFewestSamples, kMostSamples));
  for (double& time : times) time = sample(runs) / runs;
  return median(times);
}

// This uses the host's clock, since a device's event would not start until its process has its turn.
double median_of_job_samples(const Context& context, const Work& work, Stream stream, double care) {
  const auto sample = [&](int runs) {
    start_together(context);
    return slowest(context, host_ms([&] {
                     for (int run = 0; run < runs; ++run) work(stream);
                     context.synchronize();
                   }));
  };
  const double estimate = std::max(sample(1), 1e-3);
  const int runs = static_cast<int>(std::ceil(care * kJobSampleMs / estimate));
  const int samples = static_cast<int>(std::min(care * kJobTotalMs / (estimate * runs), kMostJobSamples)) | 1;
  std::vector<double> times;
  if (runs == 1) times.push_back(estimate);
  while (count(times) < samples) times.push_back(sample(runs) / runs);
  return median(times);
}

}  // namespace

std::vector<double> gather(const Context& context, double value) {
  std::vector<double> values;
  for (std::int64_t bits : detail::Access::state(context)->team.gather(std::bit_cast<std::int64_t>(value)))
    values.push_back(std::bit_cast<double>(bits));
  return values;
}

double sum_over_processes(const Context& context, double value) {
  const std::vector<double> values = gather(context, value);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double slowest(const Context& context, double ms) { return std::ranges::max(gather(context, ms)); }

void start_together(const Context& context) {
  context.synchronize();
  detail::Access::state(context)->team.barrier();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

double host_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double time_ms(const Context& context, const Work& work, double care) {
  const bool is_job = context.size() > context.local_ranks();
#if WEFFT_HAVE_CUDA
  if (context.on_gpu()) {
    context.synchronize();
    const cuda::GpuScope scope(context.gpu());
    const cuda::OwnedStream stream = cuda::make_stream();
    if (is_job) return median_of_job_samples(context, work, stream.get(), care);
    const cuda::Event start = cuda::make_event(cudaEventDefault);
    const cuda::Event stop = cuda::make_event(cudaEventDefault);
    return median_of_samples(care, [&](int runs) {
      cuda::check(cudaEventRecord(start.get(), stream.get()), "start the clock");
      for (int run = 0; run < runs; ++run) work(stream.get());
      cuda::check(cudaEventRecord(stop.get(), stream.get()), "stop the clock");
      cuda::check(cudaEventSynchronize(stop.get()), "finish the timed work");
      return cuda::elapsed_ms(start.get(), stop.get());
    });
  }
#endif
  if (is_job) return median_of_job_samples(context, work, nullptr, care);
  return median_of_samples(care, [&](int runs) {
    return host_ms([&] {
      for (int run = 0; run < runs; ++run) work(nullptr);
    });
  });
}

double graph_ms(const Context& context, const Work& work, double care) {
#if WEFFT_HAVE_CUDA
  if (context.on_gpu()) {
    const cuda::GpuScope scope(context.gpu());
    const cuda::OwnedStream capturing = cuda::make_stream();
    const cuda::GraphExec graph = cuda::instantiate(cuda::capture(capturing.get(), [&] { work(capturing.get()); }));
    return time_ms(
        context, [&](Stream stream) { cuda::check(cudaGraphLaunch(graph.get(), stream), "replay a graph"); }, care);
  }
#endif
  return time_ms(context, work, care);
}

}  // namespace wefft
