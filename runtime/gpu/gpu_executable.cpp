// One direction of a plan on GPUs: one graph launch or, with MPI messages, steps that the host starts.
#include <algorithm>

#include "codegen/guard_kernels.hpp"
#include "planner/base/fail.hpp"
#include "runtime/backend/host_driver.hpp"
#include "runtime/gpu/capture_copies.hpp"
#include "runtime/gpu/graph_writer.hpp"
#include "runtime/gpu/nvtx_range.hpp"

namespace wefft {
namespace {

using cuda::check;

constexpr std::size_t kStandInBytes = 512;

bool is_default(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

// Launches one rank's steps straight onto a stream.
class StreamQueue : public StepQueue {
 public:
  StreamQueue(const GpuSteps& steps, std::span<const Arguments> arguments, cudaStream_t stream, const StepClock* clock)
      : steps_(steps), addresses_(steps.addresses(arguments)), stream_(stream), clock_(clock) {}

  void enqueue(int step, const std::vector<FlagOperation>& signals) override {
    const GpuSteps::Slot& slot = steps_.slot(0, step);
    if (clock_ != nullptr) clock_->mark_start(0, step, stream_);
    if (slot.task) slot.task->enqueue(addresses_, stream_, {});
    if (clock_ != nullptr) clock_->mark_end(0, step, stream_);
    if (!signals.empty()) steps_.signals()->enqueue(signals, stream_);
    check(cudaEventRecord(slot.done.get(), stream_), "order the steps");
  }

  bool is_done(int step) override { return cuda::has_passed(steps_.slot(0, step).done.get()); }

 private:
  const GpuSteps& steps_;
  Addresses addresses_;
  cudaStream_t stream_;
  const StepClock* clock_;
};

class GpuExecutable : public Executable {
 public:
  GpuExecutable(GpuBackend& backend, const std::vector<Program>& programs)
      : backend_(backend), steps_(backend, programs) {}

  ~GpuExecutable() override {
    cuda::release_on(steps_.gpu(0), [&] {
      if (workspace_lock_ != nullptr) workspace_lock_->wait_on_host();
      graphs_.clear();
    });
    if (steps_.board() != nullptr) backend_.team().watchdog().forget(*steps_.board());
  }

  std::size_t library_bytes() const override { return steps_.library_bytes(); }

  void load(const std::vector<CompiledKernel>& kernels, const Wiring& wiring) override {
    workspace_lock_ = static_cast<GpuWorkspaceLock*>(wiring.workspace_lock);
    steps_.load(kernels, wiring);
    if (CaptureCopies::suit(steps_, wiring)) capture_copies_.emplace(steps_, kernels);
    if (link_of(steps_.programs().front()) == Transport::mpi) {
      const cuda::GpuScope scope(steps_.gpu(0));
      driver_.emplace(backend_.team(), backend_, steps_.addresses({}), wiring);
      return;
    }
    for (int local = 0; local < steps_.ranks(); ++local) stand_ins_.push_back(backend_.allocate(local, kStandInBytes));
    if (wiring.board != nullptr) backend_.team().watchdog().watch(*wiring.board, Watchdog::Role::signals);
  }

  void connect() override {
    const cuda::GpuScope scope(steps_.gpu(0));
    const Program& program = steps_.programs().front();
    // The transfer must not queue behind the caller's kernels that it is to overlap.
    if (program.halo) side_stream_ = cuda::make_urgent_stream();
    if (driver_) return;
    // The bytes that NCCL connects with must not be in the workspace, which another plan may be using.
    if (link_of(program) == Transport::nccl) backend_.link()->connect_to(link_partners(program), stand_ins_[0]);
    // Graphs are captured now, when all ranks are here. Until the first call they point at stand-ins, and never run.
    std::vector<Arguments> arrays;
    for (int local = 0; local < steps_.ranks(); ++local) {
      const bool in_place = steps_.programs()[local].values.front().buffer == Buffer::target;
      arrays.push_back(
          {stand_ins_[local].get(), stand_ins_[local].get() + (in_place ? 0 : kStandInBytes / 2), nullptr});
    }
    for (Part part : program.halo ? std::vector{Part::whole, Part::start, Part::finish} : std::vector{Part::whole}) {
      const StepRange range = steps_of(program, part);
      if (range.first == range.end || graph_for(part) != part) continue;
      BoundGraph& graph = graphs_[part];
      graph.arrays = arrays;
      graph.captured = cuda::capture(
          own_stream(), [&] { capture_steps(steps_, arrays, own_stream(), {.repointable = true, .part = part}); });
      graph.exec = instantiate(graph.captured);
    }
  }

  void use_scratch(const std::vector<Scratch>& scratch) override {
    steps_.use_scratch(scratch);
    for (auto& [part, graph] : graphs_) graph.arrays.clear();
  }

  void run(const Call& call) override {
    const NvtxRange range(steps_.programs().front().direction == Direction::forward ? "wefft forward"
                                                                                    : "wefft backward");
    const auto gpu = [&](int local) { return steps_.gpu(local); };
    const auto callers = [&](int local) { return call.arguments[local].stream; };
    cuda::GpuScope scope(gpu(0));
    const cuda::CaptureState capture = cuda::capture_state(callers(0));
    if (call.only_step) return capture_steps(steps_, call.arguments, callers(0), {.only_step = call.only_step});
    const auto capture_id = capture.graph != nullptr ? std::optional(capture.id) : std::nullopt;
    if (call.part == Part::start) capture_of_start_ = capture_id;
    if (call.part == Part::finish && capture_of_start_ != capture_id) {
      fail<BadRequest>(
          "the halo was started {}, so it is dropped; put its start and finish into one capture, or neither",
          capture_of_start_ ? "in a capture that its finish is not in" : "outside the capture of its finish");
    }
    if (driver_ && capture.graph != nullptr) {
      fail<Unsupported>(
          "the plan sends MPI messages, which a graph cannot hold; call it outside the capture, or use NCCL");
    }
    if (capture.graph != nullptr && capture_copies_ && !call.has_stand_ins) {
      if (capture_copies_->add_execution(call.arguments, callers(0), capture))
        return backend_.keep_alive_in(capture.graph, call.owner);
    }
    // A rank's stream is named with its GPU current, since a default stream is another one on each.
    const auto order = [&](cudaStream_t waiting, int waiter, cudaStream_t signalling, int signaller) {
      if (waiting == signalling && (!is_default(waiting) || gpu(waiter) == gpu(signaller))) return;
      scope.switch_to(gpu(signaller));
      check(cudaEventRecord(backend_.local_rank(signaller).event.get(), signalling), "order the ranks' streams");
      scope.switch_to(gpu(waiter));
      check(cudaStreamWaitEvent(waiting, backend_.local_rank(signaller).event.get()), "order the ranks' streams");
    };

    cudaStream_t stream = call.part == Part::start ? side_stream_.get() : callers(0);
    for (int local = 0; local < steps_.ranks(); ++local) {
      const bool is_repeat = local > 0 && callers(local) == callers(local - 1) && gpu(local) == gpu(local - 1);
      if (!is_repeat) order(stream, 0, callers(local), local);
    }
    if (call.part == Part::finish) {
      order(stream, 0, side_stream_.get(), 0);
    } else {
      workspace_lock_->acquire(stream, capture);
    }
    run_steps(call, stream, capture, scope);
    // A start releases the workspace too, since its finish may never come.
    workspace_lock_->release(stream, capture);
    for (int local = 1; local < steps_.ranks() && call.part != Part::start; ++local)
      order(callers(local), local, stream, 0);
  }

 private:
  struct BoundGraph {
    /// CUDA changes a node of `exec` by the handle that it has in this graph.
    cuda::Graph captured;
    cuda::GraphExec exec;
    /// The arrays that `exec` points to.
    std::vector<Arguments> arrays;
  };

  cudaStream_t own_stream() const { return backend_.local_rank(0).stream.get(); }

  cuda::GraphExec instantiate(const cuda::Graph& graph) const {
    // An exchange's kernel must not queue behind the chunks that it is to overlap.
    return cuda::instantiate(graph,
                             has_overlap(steps_.programs().front()) ? cudaGraphInstantiateFlagUseNodePriority : 0);
  }

  // The start of a halo shares the whole's graph if it leaves nothing for the finish.
  Part graph_for(Part part) const {
    const StepRange range = steps_of(steps_.programs().front(), part);
    return range.end - range.first == steps_.size() ? Part::whole : part;
  }

  void launch(const Call& call, cudaStream_t stream, cuda::GpuScope& scope) {
    BoundGraph& graph = graphs_.at(graph_for(call.part));
    const std::span<const Arguments> arguments = call.arguments;
    const auto same_arrays = [](const Arguments& a, const Arguments& b) {
      // A parameter may have changed at the same address. Each kernel's task sees whether its arguments did.
      return a.source == b.source && a.target == b.target && b.ports.empty();
    };
    if (!std::equal(graph.arrays.begin(), graph.arrays.end(), arguments.begin(), arguments.end(), same_arrays)) {
      graph.arrays.clear();  // a node may refuse, and leave the graph half changed
      const StepRange range = steps_of(steps_.programs().front(), call.part);
      for (int local = 0; local < steps_.ranks(); ++local) {
        scope.switch_to(steps_.gpu(local));
        for (int step = range.first; step < range.end; ++step) {
          const GpuSteps::Slot& slot = steps_.slot(local, step);
          if (!slot.task || !slot.is_repointed) continue;
          slot.task->repoint(steps_.addresses(arguments), graph.captured.get(), graph.exec.get());
        }
      }
      scope.switch_to(steps_.gpu(0));
      const GpuGuard* guard = steps_.guard();
      if (guard != nullptr && guard->last_step() >= range.first && guard->last_step() < range.end)
        guard->spoiler().repoint(steps_.addresses(arguments), graph.captured.get(), graph.exec.get());
      graph.arrays.assign(arguments.begin(), arguments.end());
    }
    check(cudaGraphLaunch(graph.exec.get(), stream), "launch the graph");
  }

  void run_timed(const Call& call, cudaStream_t stream) {
    const StepClock clock(steps_);
    Timeline& timeline = *call.timeline = Timeline(steps_.ranks(), std::vector<StepSpan>(steps_.size()));
    cuda::GraphExec timed;
    if (!driver_) {
      timed = instantiate(
          cuda::capture(own_stream(), [&] { capture_steps(steps_, call.arguments, own_stream(), {.clock = &clock}); }));
      check(cudaGraphUpload(timed.get(), stream), "upload the graph");
    }
    // All ranks start together, so that their clocks agree.
    check(cudaStreamSynchronize(stream), "wait for the stream");
    backend_.team().barrier();
    if (driver_) {
      clock.mark_origin(0, stream);
      StreamQueue queue(steps_, call.arguments, stream, &clock);
      driver_->run(queue, &timeline);
    } else {
      check(cudaGraphLaunch(timed.get(), stream), "launch the graph");
    }
    check(cudaStreamSynchronize(stream), "finish the execution");
    for (int local = 0; local < steps_.ranks(); ++local) {
      for (int step = 0; step < steps_.size(); ++step) {
        if (!driver_ || !steps_.programs()[local].steps[step].is_exchange())
          timeline[local][step] = clock.read(local, step);
      }
    }
  }

  void run_steps(const Call& call, cudaStream_t stream, const cuda::CaptureState& capture, cuda::GpuScope& scope) {
    if (steps_.guard() != nullptr) {
      CallLog& calls = backend_.team().watchdog().calls();
      if (capture.graph != nullptr) calls.note_capture();
      calls.add(steps_.board()->stamp(), call.part, CallLog::Waiter::graph);
    }
    if (call.timeline != nullptr) return run_timed(call, stream);
    if (driver_) {
      StreamQueue queue(steps_, call.arguments, stream, nullptr);
      return driver_->run(queue, nullptr, call.part);
    }
    if (!graphs_.contains(graph_for(call.part))) return;  // the part has no steps
    if (capture.graph == nullptr) return launch(call, stream, scope);
    backend_.keep_alive_in(capture.graph, call.owner);
    capture_steps(steps_, call.arguments, stream, {.part = call.part});
  }

  GpuBackend& backend_;
  GpuSteps steps_;
  GpuWorkspaceLock* workspace_lock_ = nullptr;
  /// A program with MPI messages has a driver, and any other has graphs.
  std::optional<HostDriver> driver_;
  /// A few bytes on each rank, for the addresses that `connect` needs before there are arrays.
  std::vector<Memory> stand_ins_;
  std::map<Part, BoundGraph> graphs_;
  /// Executions that are captured on these take no turns with others.
  std::optional<CaptureCopies> capture_copies_;
  /// Where a halo's start runs, beside the caller's stream.
  cuda::OwnedStream side_stream_;
  /// The caller's capture that the last start went into, if any.
  std::optional<unsigned long long> capture_of_start_;
};

}  // namespace

std::unique_ptr<Executable> GpuBackend::prepare(const std::vector<Program>& programs) {
  return std::make_unique<GpuExecutable>(*this, programs);
}

}  // namespace wefft
