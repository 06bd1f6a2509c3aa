// Orders the streams of a caller's libraries, for the binding of a language.
#include <map>

#include "runtime/gpu/cuda.hpp"
#include "wefft/language_support.hpp"

namespace wefft::detail {

std::uint64_t capture_of(int gpu, Stream stream) {
  if (stream == nullptr) return 0;
  const cuda::GpuScope scope(gpu);
  return cuda::capture_state(stream).id;
}

void order_streams(int gpu, Stream waiting, Stream signalling) {
  if (waiting == signalling) return;
  const cuda::GpuScope scope(gpu);
  thread_local std::map<int, cuda::Event> events;
  cuda::Event& event = events[gpu];
  if (!event) event = cuda::make_event();
  cuda::wait_for(waiting, signalling, event.get());
}

Stream idle_stream(int gpu) {
  thread_local std::map<int, cuda::OwnedStream> streams;
  cuda::OwnedStream& stream = streams[gpu];
  if (!stream) {
    const cuda::GpuScope scope(gpu);
    stream = cuda::make_stream();
  }
  return stream.get();
}

std::function<bool()> mark_stream(int gpu, Stream stream) {
  const cuda::GpuScope scope(gpu);
  if (cudaGraph_t graph = cuda::capture_state(stream).graph) return cuda::mark_graph(graph);
  const std::shared_ptr<CUevent_st> event = cuda::make_event();
  cuda::check(cudaEventRecord(event.get(), stream), "mark the stream");
  return [gpu, event] {
    // A GPU that has failed runs nothing any more.
    bool is_over = true;
    cuda::release_on(gpu, [&] { is_over = cuda::has_passed(event.get()); });
    return is_over;
  };
}

}  // namespace wefft::detail
