// One rank's share of a library step, as a cuFFT plan.
#include "planner/problem/names.hpp"
#include "runtime/gpu/cufft_library.hpp"
#include "runtime/gpu/gpu_tasks.hpp"

namespace wefft {
namespace {

// cuFFT's "advanced layout" of one side.
struct Embedding {
  std::vector<long long> sizes;
  long long stride;
  long long distance;

  Embedding(const LibraryStep& step, const Piece& piece, Index batch_stride)
      : stride(piece.strides[step.transforms.back().dim]), distance(batch_stride) {
    Index outer_stride = 0;
    for (const Transform& transform : step.transforms) {
      sizes.push_back(sizes.empty() ? piece.box.extent[transform.dim] : outer_stride / piece.strides[transform.dim]);
      outer_stride = piece.strides[transform.dim];
    }
    // A lone transform has no distance; cuFFT picks its fastest kernels if it is given the dense one.
    if (step.batch.count == 1) distance = sizes.front() * piece.strides[step.transforms.front().dim];
  }
};

// cuFFT's kernels are opaque, so they sit in a child graph that is captured again for new arrays. Patching their
// parameters is faster, but counting those takes a failing driver call, which compute-sanitizer reports to users.
class CufftTask : public GpuTask {
 public:
  CufftTask(cudaStream_t child_graph_stream, int local, const LibraryStep& step, Precision precision)
      : child_graph_stream_(child_graph_stream),
        local_(local),
        step_(step),
        direction_(step.transforms.back().direction) {
    const bool real_source = step.transforms.back().is_real && direction_ == Direction::forward;
    const bool real_target = step.transforms.back().is_real && direction_ == Direction::backward;
    calls_ = {step.loop.count, step.loop.source_stride * Element{precision, !real_source}.bytes(),
              step.loop.target_stride * Element{precision, !real_target}.bytes()};
    const cufftType type = cufft_type(precision, real_source || real_target, direction_);

    std::vector<long long> lengths;
    for (const Transform& transform : step.transforms) lengths.push_back(transform.length);
    Embedding source(step, step.load[0], step.batch.source_stride);
    Embedding target(step, step.store[0], step.batch.target_stride);

    const Cufft& api = cufft();
    check(api.cufftCreate(&handle_), "start");
    api.cufftSetAutoAllocation(handle_, 0);
    const cufftResult result = api.cufftMakePlanMany64(
        handle_, count(lengths), lengths.data(), source.sizes.data(), source.stride, source.distance,
        target.sizes.data(), target.stride, target.distance, type, step.batch.count, &work_bytes_);
    if (result != CUFFT_SUCCESS) api.cufftDestroy(handle_);
    check(result, fmt::format("plan {} transforms of {} points", step.batch.count, shape_text(lengths)));
  }
  CufftTask(const CufftTask&) = delete;
  CufftTask& operator=(const CufftTask&) = delete;
  ~CufftTask() override { cufft().cufftDestroy(handle_); }

  std::size_t work_bytes() const override { return work_bytes_; }

  void enqueue(const Addresses& addresses, cudaStream_t stream, NodeOptions options) override {
    if (!options.repointable) return transform(addresses, stream);
    node_ = cuda::append_child(stream, capture(addresses));
    node_ends_ = ends(addresses);
  }

  void repoint(const Addresses& addresses, cudaGraph_t /*captured*/, cudaGraphExec_t graph) override {
    if (ends(addresses) == node_ends_) return;
    cuda::check(cudaGraphExecChildGraphNodeSetParams(graph, node_, capture(addresses).get()),
                "point cuFFT at new arrays");
    node_ends_ = ends(addresses);
  }

 private:
  using Ends = std::pair<std::byte*, std::byte*>;

  Ends ends(const Addresses& addresses) const { return {addresses.of(step_.load[0]), addresses.of(step_.store[0])}; }

  void transform(const Addresses& addresses, cudaStream_t stream) const {
    const auto [source, target] = ends(addresses);
    const Cufft& api = cufft();
    check(api.cufftSetStream(handle_, stream), "use the stream");
    if (work_bytes_ > 0) check(api.cufftSetWorkArea(handle_, addresses.scratch[local_].library), "use the workspace");
    for (Index call = 0; call < calls_.count; ++call) {
      check(api.cufftXtExec(handle_, source + call * calls_.source_stride, target + call * calls_.target_stride,
                            direction_ == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE),
            "transform");
    }
  }

  cuda::Graph capture(const Addresses& addresses) const {
    return cuda::capture(child_graph_stream_, [&] { transform(addresses, child_graph_stream_); });
  }

  cudaStream_t child_graph_stream_;
  int local_;
  const LibraryStep& step_;
  Direction direction_;
  /// The loop of calls, with its strides in bytes.
  Repeat calls_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
  cudaGraphNode_t node_ = nullptr;
  Ends node_ends_;
};

}  // namespace

std::unique_ptr<GpuTask> make_library_task(const GpuBackend& backend, int local, const LibraryStep& step,
                                           Precision precision) {
  return std::make_unique<CufftTask>(backend.local_rank(local).child_graph_stream.get(), local, step, precision);
}

}  // namespace wefft
