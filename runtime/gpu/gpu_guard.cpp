#include "runtime/gpu/gpu_guard.hpp"

#include <algorithm>

#include "codegen/guard_kernels.hpp"
#include "templates/guard_arguments.hpp"

namespace wefft {
namespace {

constexpr std::size_t kStampPitchBytes = device::kStampPitch * sizeof(Stamp);

}  // namespace

GpuGuard::GpuGuard(GpuBackend& backend, std::span<const CompiledKernel> kernels, const Addresses& addresses,
                   const SignalBoard& board, const GpuSignals& signals)
    : last_step_(last_writing_step(addresses.programs.front())) {
  const Program& program = addresses.programs.front();
  const GpuBackend::LocalRank& own = backend.local_rank(0);
  const SignalBoard::GuardWords words = board.guard_words();
  spoiler_ = make_kernel_task(
      backend, 0, kernels[0],
      make_spoiling_launch(program, signals.address_of(words.alarm), signals.address_of(words.executions)), addresses);
  if (link_of(program) != Transport::nccl) return;

  first_exchange_ = static_cast<int>(std::ranges::find_if(program.steps, &Step::is_exchange) - program.steps.begin());
  partners_ = link_partners(program);
  stamps_ = backend.allocate(0, (1 + partners_.size()) * kStampPitchBytes);
  const Stamp stamp = board.stamp();
  cuda::check(cudaMemcpyAsync(stamps_.get(), &stamp, sizeof stamp, cudaMemcpyHostToDevice, own.stream.get()),
              "upload a plan's stamp");
  const device::StampArguments arguments{reinterpret_cast<unsigned*>(signals.address_of(words.released)),
                                         reinterpret_cast<unsigned long long*>(signals.address_of(words.mismatch)),
                                         reinterpret_cast<unsigned*>(stamps_.get() + kStampPitchBytes),
                                         static_cast<unsigned>(partners_.size()), stamp};
  KernelLaunch launch{1, {}, {}};
  launch.arguments.append(&arguments, sizeof arguments);
  comparer_ = make_kernel_task(backend, 0, kernels[1], std::move(launch), addresses);
}

GpuTask* GpuGuard::add_stamps(int step, std::vector<detail::Transfer>& sends,
                              std::vector<detail::Transfer>& receives) const {
  if (step != first_exchange_) return nullptr;
  const auto put_ahead = [this](std::vector<detail::Transfer>& messages, std::byte* place, std::size_t pitch) {
    std::vector<detail::Transfer> stamps;
    stamps.reserve(partners_.size());
    for (int partner : partners_) stamps.push_back({partner, place + stamps.size() * pitch, sizeof(Stamp)});
    messages.insert(messages.begin(), stamps.begin(), stamps.end());
  };
  put_ahead(sends, stamps_.get(), 0);
  put_ahead(receives, stamps_.get() + kStampPitchBytes, kStampPitchBytes);
  return comparer_.get();
}

}  // namespace wefft
