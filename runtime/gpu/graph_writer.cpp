#include "runtime/gpu/graph_writer.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/gpu/nvtx_range.hpp"

namespace wefft {
namespace {

using cuda::check;

constexpr int kFirstArchWithOverlap = 90;
constexpr Index kLeastBytesForBranch = Index{16} << 20;

// The ranks of one GPU share a few branches of the graph. With one each, signalling between hardware queues makes
// launches slow; with too few, the GPU idles between kernels, unless those of a branch may overlap.
std::vector<int> assign_branches(const GpuBackend& backend, int ranks, int most) {
  std::map<int, std::vector<int>> by_gpu;
  for (int local = 0; local < ranks; ++local) by_gpu[backend.local_rank(local).gpu].push_back(local);
  std::vector<int> branches(ranks);
  for (const auto& [gpu, sharing] : by_gpu) {
    const auto group = static_cast<int>(ceil_div(count(sharing), most));
    for (int index = 0; index < count(sharing); ++index) branches[sharing[index]] = sharing[index - index % group];
  }
  return branches;
}

class GraphWriter {
 public:
  GraphWriter(const GpuSteps& steps, std::span<const Arguments> arguments, cudaStream_t origin,
              const GraphOptions& options)
      : steps_(steps),
        backend_(steps.backend()),
        addresses_(steps.addresses(arguments)),
        origin_(origin),
        options_(options),
        range_(steps_of(steps.programs().front(), options.part)),
        kernels_overlap_(backend_.gpu().arch >= kFirstArchWithOverlap),
        leaves_room_(std::ranges::any_of(steps.programs().front().steps, leaves_room)),
        has_link_queue_(has_overlap(steps.programs().front())),
        branches_(assign_branches(backend_, steps.ranks(),
                                  leaves_room_       ? 1
                                  : kernels_overlap_ ? 2
                                                     : 4)),
        scope_(steps.gpu(0)) {}

  void write() {
    for_each_queue([&](int /*local*/, cudaStream_t stream) {
      cuda::wait_for(stream, origin_, backend_.local_rank(0).event.get());
    });
    for (int local = 0; options_.clock != nullptr && local < steps_.ranks(); ++local) {
      scope_.switch_to(steps_.gpu(local));
      options_.clock->mark_origin(local, queue(local, false));
    }
    for (int step = range_.first; step < range_.end; ++step) {
      if (options_.only_step.value_or(step) == step) write_step(step);
    }
    scope_.switch_to(steps_.gpu(0));  // the per-thread stream is another one on each GPU
    flush_signals(queue(0, false));
    for_each_queue([&](int local, cudaStream_t stream) {
      cuda::wait_for(origin_, stream, backend_.local_rank(local).event.get());
    });
  }

 private:
  const Step& step_of(int local, int step) const { return steps_.programs()[local].steps[step]; }
  bool is_on_link_queue(int step) const { return has_link_queue_ && step_of(0, step).is_in_second_queue(); }

  cudaStream_t queue(int local, bool of_link) const {
    // A plan of one rank needs no branch. A caller's graph that is one chain thus stays one, and the rank's own stream
    // stays out of the capture, free to upload the tables of `CaptureCopies`.
    if (!of_link && steps_.programs().front().ranks == 1) return origin_;
    const GpuBackend::LocalRank& own = backend_.local_rank(branches_[local]);
    return of_link ? own.link_stream.get() : own.stream.get();
  }

  template <class Visit>
  void for_each_queue(Visit visit) const {
    for (int local = 0; local < steps_.ranks(); ++local) {
      if (branches_[local] != local) continue;
      visit(local, queue(local, false));
      if (has_link_queue_) visit(local, queue(local, true));
    }
  }

  void write_step(int step) {
    const NvtxRange range(step_of(0, step).label.c_str());
    const GpuSignals* signals = options_.only_step ? nullptr : steps_.signals();
    const GpuGuard* guard = steps_.guard();
    const bool is_guarded = !options_.only_step && guard != nullptr && guard->last_step() == step;
    if (!options_.only_step) add_edges(step);
    std::vector<bool> branch_started(steps_.ranks());
    for (int local = 0; local < steps_.ranks(); ++local) {
      scope_.switch_to(steps_.gpu(local));
      cudaStream_t stream = queue(local, is_on_link_queue(step));
      const GpuSteps::Slot& slot = steps_.slot(local, step);
      if (signals != nullptr) add_signals(steps_.board()->before(step));
      if (slot.task || step_of(local, step).is_exchange() || is_guarded) flush_signals(stream);
      if (options_.clock != nullptr) options_.clock->mark_start(local, step, stream);
      if (step_of(local, step).is_exchange()) {
        write_exchange(local, step, stream);
      } else if (slot.task) {
        const bool overlaps = kernels_overlap_ && branch_started[branches_[local]] && options_.clock == nullptr &&
                              !leaves_room(step_of(local, step));
        slot.task->enqueue(addresses_, stream,
                           {.repointable = options_.repointable && slot.is_repointed, .overlaps_previous = overlaps});
        branch_started[branches_[local]] = true;
      }
      if (options_.clock != nullptr) options_.clock->mark_end(local, step, stream);
      if (is_guarded) {
        const bool is_cufft = std::holds_alternative<LibraryStep>(step_of(local, step).work);
        const bool follows_kernel = slot.task && !is_cufft && options_.clock == nullptr;
        guard->spoiler().enqueue(addresses_, stream, {options_.repointable, kernels_overlap_ && follows_kernel});
      }
      if (signals != nullptr) add_signals(steps_.board()->after(step));
      // CUDA cannot see that a wait needs a signal, so whatever follows a step must follow its signals too.
      if (has_link_queue_) flush_signals(stream);
      check(cudaEventRecord(slot.done.get(), stream), "order the steps");
    }
  }

  // In a single queue, one step's signals and the next one's waits share a node.
  void add_signals(const std::vector<FlagOperation>& operations) {
    pending_.insert(pending_.end(), operations.begin(), operations.end());
  }

  void flush_signals(cudaStream_t stream) {
    if (!pending_.empty()) steps_.signals()->enqueue(pending_, stream);
    pending_.clear();
  }

  // Each branch waits once for what all its ranks need, so that their kernels are free to overlap. A queue finishes its
  // steps in turn, and each step's ranks in turn, so only the last that is needed of another one takes an edge.
  void add_edges(int step) const {
    // This maps a waiting branch, another branch and which of its queues, to the last step and local rank needed there.
    std::map<std::tuple<int, int, bool>, std::pair<int, int>> last_needed;
    for (int local = 0; local < steps_.ranks(); ++local) {
      for (const Dependency& after : step_of(local, step).after) {
        if (!addresses_.is_local(after.rank) || after.step < range_.first) continue;
        const int peer = addresses_.local_of(after.rank);
        if (branches_[peer] == branches_[local] && is_on_link_queue(after.step) == is_on_link_queue(step)) continue;
        auto& last = last_needed[{branches_[local], branches_[peer], is_on_link_queue(after.step)}];
        last = std::max(last, {after.step, peer});
      }
    }
    for (const auto& [between, last] : last_needed) {
      check(cudaStreamWaitEvent(queue(std::get<0>(between), is_on_link_queue(step)),
                                steps_.slot(last.second, last.first).done.get()),
            "order the steps");
    }
  }

  void write_exchange(int local, int step, cudaStream_t stream) const {
    const auto& exchange = std::get<ExchangeStep>(step_of(local, step).work);
    const GpuBackend::LocalRank& own = backend_.local_rank(local);
    const bool by_nccl = exchange.transport == Transport::nccl;
    // A rank's own block is copied beside the link's work, unless the copy is over sooner than a branch would be.
    const bool beside = by_nccl && steps_.programs()[local].largest_block_bytes >= kLeastBytesForBranch;
    cudaStream_t copying = stream;
    for (const Message& send : exchange.sends) {
      if (!addresses_.is_local(send.peer)) continue;
      if (beside) cuda::wait_for(copying = own.copy_stream.get(), stream, own.event.get());
      check(cudaMemcpyAsync(addresses_.of(addresses_.receive_for(send, step).piece), addresses_.of(send.piece),
                            addresses_.bytes(send), cudaMemcpyDefault, copying),
            "copy a message");
    }
    if (by_nccl) {
      std::vector<detail::Transfer> sends = addresses_.remote(exchange.sends);
      std::vector<detail::Transfer> receives = addresses_.remote(exchange.receives);
      GpuTask* comparer = steps_.guard() != nullptr ? steps_.guard()->add_stamps(step, sends, receives) : nullptr;
      backend_.link()->enqueue(sends, receives, stream);
      if (comparer != nullptr) comparer->enqueue(addresses_, stream, {});
    }
    cuda::wait_for(stream, copying, own.event.get());
  }

  const GpuSteps& steps_;
  const GpuBackend& backend_;
  Addresses addresses_;
  cudaStream_t origin_;
  GraphOptions options_;
  StepRange range_;
  bool kernels_overlap_;
  /// Kernels that leave room run one at a time on a GPU, or together they would leave none.
  bool leaves_room_;
  bool has_link_queue_;
  /// For each local rank, the one whose streams it is captured on.
  std::vector<int> branches_;
  cuda::GpuScope scope_;
  std::vector<FlagOperation> pending_;
};

}  // namespace

bool has_overlap(const Program& program) {
  return std::any_of(program.steps.begin(), program.steps.end(), [](const Step& step) { return step.chunks > 1; });
}

void capture_steps(const GpuSteps& steps, std::span<const Arguments> arguments, cudaStream_t origin,
                   const GraphOptions& options) {
  GraphWriter(steps, arguments, origin, options).write();
}

}  // namespace wefft
