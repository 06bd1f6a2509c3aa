#include "runtime/gpu/gpu_steps.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/base/match.hpp"

namespace wefft {
namespace {

bool touches_callers_arrays(const Program& program, const Step& step) {
  const auto* kernel = std::get_if<KernelStep>(&step.work);
  if (kernel != nullptr && !kernel->sweeps.front().ports.empty()) return true;
  const auto in_callers = [&](const Piece* piece) { return program.values[piece->value].buffer != Buffer::workspace; };
  return std::ranges::any_of(accesses_of(step), [&](const Accesses& accesses) {
    return std::ranges::any_of(accesses.reads, in_callers) || std::ranges::any_of(accesses.writes, in_callers);
  });
}

}  // namespace

GpuSteps::GpuSteps(GpuBackend& backend, const std::vector<Program>& programs)
    : backend_(backend), programs_(programs), slots_(programs.size()) {
  for (int local = 0; local < count(programs); ++local) {
    const cuda::GpuScope scope(gpu(local));
    const Program& program = programs[local];
    for (const Step& step : program.steps) {
      Slot& slot = slots_[local].emplace_back(Slot{nullptr, touches_callers_arrays(program, step), cuda::make_event()});
      match(
          step.work,
          [&](const LibraryStep& library) {
            if (library.load.empty()) return;
            slot.task = make_library_task(backend, local, library, program.values[0].element.precision);
            library_bytes_ = std::max(library_bytes_, slot.task->work_bytes());
          },
          [](const OneOf<KernelStep, MoveStep> auto&) {},      // `load` makes their tasks
          [](const OneOf<ExchangeStep, SignalStep> auto&) {},  // `GraphWriter` or `HostDriver` carries them out
          [](const OneOf<TransferStep, SliceStep> auto&) { fail<InternalError>("only a HostPlan streams slices"); });
    }
  }
}

GpuSteps::~GpuSteps() {
  for (int local = 0; local < ranks(); ++local) {
    cuda::release_on(gpu(local), [&] {
      guard_.reset();
      signals_.reset();
      slots_[local].clear();
    });
  }
}

void GpuSteps::load(const std::vector<CompiledKernel>& kernels, const Wiring& wiring) {
  scratch_ = wiring.scratch;
  board_ = wiring.board;
  for (int local = 0; local < ranks(); ++local) {
    const cuda::GpuScope scope(gpu(local));
    if (board_ != nullptr) signals_ = std::make_unique<GpuSignals>(board_->memory());
    // With MPI messages the host sees a failure before it starts the next step, and throws.
    if (count(kernels) > size() && board_ != nullptr && link_of(programs_[local]) != Transport::mpi) {
      guard_ =
          std::make_unique<GpuGuard>(backend_, std::span(kernels).subspan(size()), addresses({}), *board_, *signals_);
    }
    for (int step = 0; step < size(); ++step) {
      slots_[local][step].is_repointed |= wiring.awaits_scratch;
      KernelLaunch launch = make_launch(programs_[local].steps[step]);
      if (launch.blocks == 0) continue;
      table_bytes_ += launch.tables.words.size() * kWordBytes;
      slots_[local][step].task = make_kernel_task(backend_, local, kernels[step], std::move(launch), addresses({}));
    }
    cuda::check(cudaStreamSynchronize(backend_.local_rank(local).stream.get()), "upload the kernels' tables");
  }
}

StepClock::StepClock(const GpuSteps& steps) : spans_(steps.ranks()) {
  for (int local = 0; local < steps.ranks(); ++local) {
    const cuda::GpuScope scope(steps.gpu(local));
    origins_.push_back(cuda::make_event(cudaEventDefault));
    for (int step = 0; step < steps.size(); ++step) {
      spans_[local].emplace_back(cuda::make_event(cudaEventDefault), cuda::make_event(cudaEventDefault));
    }
  }
}

void StepClock::mark(const cuda::Event& event, cudaStream_t stream) {
  const bool captured = cuda::capture_state(stream).graph != nullptr;
  cuda::check(cudaEventRecordWithFlags(event.get(), stream, captured ? cudaEventRecordExternal : 0), "time a step");
}

StepSpan StepClock::read(int local, int step) const {
  const auto& [start, end] = spans_[local][step];
  return {cuda::elapsed_ms(origins_[local].get(), start.get()), cuda::elapsed_ms(origins_[local].get(), end.get())};
}

}  // namespace wefft
