#include "runtime/gpu/gpu_executable.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>

#include "planner/fail.hpp"
#include "planner/names.hpp"

namespace wefft {
namespace {

using cuda::check;

constexpr std::size_t kStandInBytes = 512;
constexpr int kFirstArchWithOverlap = 90;
constexpr Index kLeastBytesForBranch = Index{16} << 20;

class NvtxRange {
 public:
  explicit NvtxRange(const char* name) { nvtxRangePushA(name); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange() { nvtxRangePop(); }
};

bool touches_callers_arrays(const Program& program, const Step& step) {
  const auto in_callers = [&](const Piece* piece) { return program.values[piece->value].buffer != Buffer::workspace; };
  const std::vector<Accesses> all = accesses_of(step);
  return std::any_of(all.begin(), all.end(), [&](const Accesses& accesses) {
    return std::any_of(accesses.reads.begin(), accesses.reads.end(), in_callers) ||
           std::any_of(accesses.writes.begin(), accesses.writes.end(), in_callers);
  });
}

// The ranks of one GPU share a few branches of the graph. With one each, signalling between hardware queues makes
// launches slow; with too few, the GPU idles between kernels, unless those of a branch may overlap.
std::vector<int> assign_branches(const GpuBackend& backend, int ranks, bool kernels_overlap) {
  std::map<int, std::vector<int>> by_gpu;
  for (int local = 0; local < ranks; ++local) by_gpu[backend.lane(local).gpu].push_back(local);
  std::vector<int> branches(ranks);
  for (const auto& [gpu, sharing] : by_gpu) {
    const auto group = static_cast<int>(ceil_div(count(sharing), kernels_overlap ? 2 : 4));
    for (int index = 0; index < count(sharing); ++index) branches[sharing[index]] = sharing[index - index % group];
  }
  return branches;
}

bool is_default(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

void enqueue_copies(const std::vector<StagingCopy>& copies, cudaStream_t stream) {
  for (const StagingCopy& copy : copies) {
    check(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream), "copy an unaligned array");
  }
}

}  // namespace

GpuExecutable::GpuExecutable(GpuBackend& backend, const std::vector<Program>& programs)
    : backend_(backend),
      programs_(programs),
      kernels_overlap_(backend.gpu().arch >= kFirstArchWithOverlap),
      branches_(assign_branches(backend, count(programs), kernels_overlap_)),
      slots_(programs.size()) {
  for (int local = 0; local < count(programs); ++local) {
    const cuda::GpuScope scope(gpu(local));
    const Program& program = programs[local];
    for (const Step& step : program.steps) {
      Slot& slot = slots_[local].emplace_back(Slot{nullptr, touches_callers_arrays(program, step), cuda::make_event()});
      const auto* library = std::get_if<LibraryStep>(&step.work);
      if (library == nullptr || library->load.empty()) continue;
      auto plan = std::make_unique<CufftPlan>(*library, program.values[0].element.precision);
      library_bytes_ = std::max(library_bytes_, plan->work_bytes());
      slot.task = make_library_task(backend, local, *library, std::move(plan));
    }
  }
}

GpuExecutable::~GpuExecutable() {
  const cuda::RelaxedCaptureScope relaxed;
  if (turnstile_ != nullptr) turnstile_->wait_on_host();
  exec_.reset();
  try {
    for (int local = 0; local < count(slots_); ++local) {
      const cuda::GpuScope scope(gpu(local));
      slots_[local].clear();
      std::erase_if(kernels_, [&](const auto& kernel) { return kernel.first.second == gpu(local); });
    }
  } catch (const Error&) {
    // CUDA has failed or shut down, and taken these with it.
  }
}

void GpuExecutable::load(const std::vector<CompiledKernel>& kernels, const std::vector<Scratch>& scratch,
                         Turnstile& turnstile) {
  scratch_ = scratch;
  turnstile_ = &static_cast<GpuTurnstile&>(turnstile);
  for (int local = 0; local < count(programs_); ++local) {
    const cuda::GpuScope scope(gpu(local));
    stand_ins_.push_back(backend_.allocate(local, kStandInBytes));
    for (int step = 0; step < count(kernels); ++step) {
      const auto* kernel = std::get_if<KernelStep>(&programs_[local].steps[step].work);
      if (kernel == nullptr) continue;
      KernelLaunch launch = make_launch(*kernel);
      if (launch.blocks == 0) continue;
      const auto loaded =
          kernels_.try_emplace({step, gpu(local)}, kernels[step].source, *kernels[step].binaries[local]).first;
      slots_[local][step].task =
          make_kernel_task(backend_, local, loaded->second, std::move(launch), {programs_, scratch_, {}});
    }
  }
}

// NCCL connects two ranks when they first exchange, which must not happen inside a capture.
void GpuExecutable::greet_peers() {
  const Addresses addresses{programs_, scratch_, {}};
  for (const Step& step : programs_.front().steps) {
    const auto* exchange = std::get_if<ExchangeStep>(&step.work);
    if (exchange == nullptr || exchange->transport != Transport::nccl) continue;
    std::vector<detail::Transfer> sends = addresses.remote(exchange->sends);
    std::vector<detail::Transfer> receives = addresses.remote(exchange->receives);
    // Not in the workspace, which another plan may be using. What the bytes hold is of no interest.
    for (detail::Transfer& send : sends) send = {send.peer, stand_ins_[0].get(), 1};
    for (detail::Transfer& receive : receives) receive = {receive.peer, stand_ins_[0].get() + kStandInBytes / 2, 1};
    backend_.link()->enqueue(sends, receives, lane(0));
    check(cudaStreamSynchronize(lane(0)), "connect the ranks");
  }
}

void GpuExecutable::connect() {
  const cuda::GpuScope scope(gpu(0));
  greet_peers();
  // The graph is captured now, when all ranks are here. Until the first call it points at stand-ins, and never runs.
  for (int local = 0; local < count(programs_); ++local) {
    const bool in_place = programs_[local].values.front().buffer == Buffer::target;
    bound_.push_back({stand_ins_[local].get(), stand_ins_[local].get() + (in_place ? 0 : kStandInBytes / 2), nullptr});
  }
  graph_ = cuda::capture(lane(0), [&] { enqueue_steps({programs_, scratch_, bound_}, lane(0), true, {}); });
  exec_ = cuda::instantiate(graph_);
}

void GpuExecutable::enqueue_steps(const Addresses& addresses, cudaStream_t origin, bool own_graph,
                                  std::optional<int> only_step) {
  cuda::GpuScope scope(gpu(0));
  const int ranks = count(programs_);
  for (int local = 0; local < ranks; ++local) cuda::wait_for(lane(local), origin, backend_.lane(0).event.get());
  for (int step = 0; step < count(slots_.front()); ++step) {
    if (only_step.value_or(step) != step) continue;
    const NvtxRange range(programs_.front().steps[step].label.c_str());
    if (!only_step) wait_for_peers(addresses, step);
    std::vector<bool> branch_started(ranks);
    for (int local = 0; local < ranks; ++local) {
      scope.switch_to(gpu(local));
      Slot& slot = slots_[local][step];
      if (std::holds_alternative<ExchangeStep>(programs_[local].steps[step].work)) {
        enqueue_exchange(addresses, local, step);
      } else if (slot.task) {
        slot.task->enqueue(addresses, lane(local),
                           {.repointable = own_graph && slot.touches_callers_arrays,
                            .overlaps_previous = kernels_overlap_ && branch_started[branches_[local]]});
        branch_started[branches_[local]] = true;
      }
      check(cudaEventRecord(slot.done.get(), lane(local)), "order the steps");
    }
  }
  for (int local = 0; local < ranks; ++local) cuda::wait_for(origin, lane(local), backend_.lane(local).event.get());
}

// Each branch waits once for what all its ranks need, so that their kernels are free to overlap. A branch finishes its
// steps in turn, and each step's ranks in turn, so only the last that is needed of another one takes an edge.
void GpuExecutable::wait_for_peers(const Addresses& addresses, int step) const {
  using Pair = std::pair<int, int>;
  std::map<Pair, Pair> last_needed;  // (waiting branch, other branch) -> (step, local rank)
  for (int local = 0; local < count(programs_); ++local) {
    for (const Dependency& after : programs_[local].steps[step].after) {
      const int peer = addresses.local_of(after.rank);
      if (branches_[peer] == branches_[local]) continue;
      Pair& last = last_needed[{branches_[local], branches_[peer]}];
      last = std::max(last, {after.step, peer});
    }
  }
  for (const auto& [between, last] : last_needed) {
    check(cudaStreamWaitEvent(lane(between.first), slots_[last.second][last.first].done.get()), "order the steps");
  }
}

void GpuExecutable::enqueue_exchange(const Addresses& addresses, int local, int step) {
  const auto& exchange = std::get<ExchangeStep>(programs_[local].steps[step].work);
  const GpuBackend::Lane& own = backend_.lane(local);
  // A rank's own block is copied beside the link's work, unless the copy is over sooner than a branch would be.
  const bool beside =
      exchange.transport == Transport::nccl && programs_[local].largest_block_bytes >= kLeastBytesForBranch;
  cudaStream_t copying = beside ? own.copy_stream.get() : lane(local);
  cuda::wait_for(copying, lane(local), own.event.get());
  for (const Message& receive : exchange.receives) {
    if (!addresses.is_local(receive.peer)) continue;
    check(cudaMemcpyAsync(addresses.of(receive.piece), addresses.of(addresses.send_for(receive, step).piece),
                          addresses.bytes(receive), cudaMemcpyDefault, copying),
          "copy a message");
  }
  if (exchange.transport == Transport::nccl) {
    backend_.link()->enqueue(addresses.remote(exchange.sends), addresses.remote(exchange.receives), lane(local));
  }
  cuda::wait_for(lane(local), copying, own.event.get());
}

void GpuExecutable::repoint(const Addresses& addresses, cuda::GpuScope& scope) {
  const auto same_arrays = [](const Arguments& a, const Arguments& b) {
    return a.source == b.source && a.target == b.target;
  };
  if (std::equal(bound_.begin(), bound_.end(), addresses.arguments.begin(), addresses.arguments.end(), same_arrays))
    return;
  bound_.clear();  // in case a node refuses, and leaves the graph half changed
  for (int local = 0; local < count(programs_); ++local) {
    scope.switch_to(gpu(local));
    for (Slot& slot : slots_[local]) {
      if (slot.task && slot.touches_callers_arrays) slot.task->repoint(addresses, exec_.get());
    }
  }
  scope.switch_to(gpu(0));
  bound_.assign(addresses.arguments.begin(), addresses.arguments.end());
}

void GpuExecutable::run(const Call& call) {
  const NvtxRange range(programs_.front().direction == Direction::forward ? "wefft forward" : "wefft backward");
  cuda::GpuScope scope(gpu(0));
  const Addresses addresses{programs_, scratch_, call.arguments};
  cudaStream_t stream = call.arguments.front().stream;
  const cuda::CaptureState capture = cuda::capture_state(stream);
  if (call.only_step) return enqueue_steps(addresses, stream, false, call.only_step);
  // A rank's stream is named with its GPU current, since a default stream is another one on each.
  const auto order_streams = [&](int waiter, int signaller) {
    cudaStream_t waiting = call.arguments[waiter].stream;
    cudaStream_t signalling = call.arguments[signaller].stream;
    if (waiting == signalling && (!is_default(waiting) || gpu(waiter) == gpu(signaller))) return;
    scope.switch_to(gpu(signaller));
    check(cudaEventRecord(backend_.lane(signaller).event.get(), signalling), "order the ranks' streams");
    scope.switch_to(gpu(waiter));
    check(cudaStreamWaitEvent(waiting, backend_.lane(signaller).event.get()), "order the ranks' streams");
  };

  for (int local = 1; local < count(programs_); ++local) order_streams(0, local);
  turnstile_->enter(stream, capture);
  enqueue_copies(call.before, stream);
  if (capture.graph != nullptr) {
    backend_.keep_alive_in(capture.graph, call.owner);
    enqueue_steps(addresses, stream, false, {});
  } else {
    repoint(addresses, scope);
    check(cudaGraphLaunch(exec_.get(), stream), "launch the graph");
  }
  enqueue_copies(call.after, stream);
  turnstile_->leave(stream, capture);
  for (int local = 1; local < count(programs_); ++local) order_streams(local, 0);
}

KernelResources GpuExecutable::resources(int step) const {
  const auto kernel = kernels_.find({step, gpu(0)});
  return kernel == kernels_.end() ? KernelResources{} : kernel->second.resources();
}

}  // namespace wefft
