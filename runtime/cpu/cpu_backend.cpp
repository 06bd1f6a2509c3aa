// Runs the same programs and the same generated source as a GPU does, one step after another.
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "planner/base/fail.hpp"
#include "planner/base/match.hpp"
#include "runtime/backend/addresses.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/backend/host_driver.hpp"
#include "runtime/cpu/cpu_fft.hpp"
#include "runtime/cpu/cpu_kernel.hpp"

namespace wefft {
namespace {

class CpuCopy : public Copy {
 public:
  void start(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  bool is_done() override { return true; }
};

class CpuExecutable : public Executable, private StepQueue {
 public:
  CpuExecutable(Team& team, Backend& backend, const std::vector<Program>& programs)
      : team_(team), backend_(backend), programs_(programs) {}

  void load(const std::vector<CompiledKernel>& kernels, const Wiring& wiring) override {
    scratch_ = wiring.scratch;
    board_ = wiring.board;
    if (team_.size() > 1) driver_.emplace(team_, backend_, Addresses{programs_, scratch_, {}}, wiring);
    kernels_.resize(kernels.size());
    for (int step = 0; step < count(kernels); ++step) {
      if (kernels[step].binaries.empty()) continue;
      Kernel& kernel = kernels_[step];
      kernel.code = kernels[step].load<LoadedCpuKernel>(0, 0);
      for (const Program& program : programs_) {
        kernel.launches.push_back(make_launch(program.steps[step]));
        Relocatable& tables = kernel.launches.back().tables;
        Addresses{programs_, scratch_, {}}.relocate(tables.relocations, nullptr, tables.words);
      }
    }
  }

  void use_scratch(const std::vector<Scratch>& scratch) override { scratch_ = scratch; }

  void run(const Call& call) override {
    arguments_ = call.arguments;
    if (call.timeline != nullptr) *call.timeline = Timeline(programs_.size(), std::vector<StepSpan>(kernels_.size()));
    if (driver_ && !call.only_step) {
      driver_->run(*this, call.timeline, call.part);
    } else {
      run_in_turn(call);
    }
  }

 private:
  struct Kernel {
    std::shared_ptr<const LoadedCpuKernel> code;
    // Each local rank has a launch.
    std::vector<KernelLaunch> launches;
  };

  // Steps wait only for earlier ones.
  void run_in_turn(const Call& call) {
    const auto start = std::chrono::steady_clock::now();
    const auto now_ms = [&] {
      return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    };
    const StepRange range = steps_of(programs_.front(), call.part);
    for (int step = range.first; step < range.end; ++step) {
      if (call.only_step.value_or(step) != step) continue;
      for (int local = 0; local < count(programs_); ++local) {
        const double start_ms = now_ms();
        run_step(local, step);
        if (call.timeline != nullptr) (*call.timeline)[local][step] = {start_ms, now_ms()};
      }
    }
  }

  void enqueue(int step, const std::vector<FlagOperation>& signals) override {
    run_step(0, step);
    for (const FlagOperation& signal : signals) board_->try_apply(signal);
  }
  bool is_done(int /*step*/) override { return true; }

  void run_step(int local, int step) {
    const Addresses addresses{programs_, scratch_, arguments_};
    const Program& program = programs_[local];
    match(
        program.steps[step].work,
        [&](const OneOf<KernelStep, MoveStep> auto&) {
          KernelLaunch& launch = kernels_[step].launches[local];
          std::vector<std::uint64_t> words;
          addresses.resolve(local, launch.arguments, launch.tables.words.data(), words);
          kernels_[step].code->launch(launch.blocks, words.data(), random_);
        },
        [&](const LibraryStep& library) {
          if (library.load.empty()) return;
          run_cpu_fft(library, program.values[0].element.precision, addresses.of(library.load[0]),
                      addresses.of(library.store[0]));
        },
        [&](const ExchangeStep& exchange) {
          for (const Message& send : exchange.sends) {
            std::memcpy(addresses.of(addresses.receive_for(send, step).piece), addresses.of(send.piece),
                        addresses.bytes(send));
          }
        },
        [](const SignalStep&) {},
        [](const OneOf<TransferStep, SliceStep> auto&) { fail<InternalError>("only a HostPlan streams slices"); });
  }

  Team& team_;
  Backend& backend_;
  const std::vector<Program>& programs_;
  std::vector<Scratch> scratch_;
  std::vector<Kernel> kernels_;
  std::minstd_rand random_;
  const SignalBoard* board_ = nullptr;
  /// There is a driver only between processes.
  std::optional<HostDriver> driver_;
  /// The arguments of the execution that is running.
  std::span<const Arguments> arguments_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(Team& team) : team_(team) {}

  Gpu gpu() const override { return {}; }
  std::string name() const override { return "the CPU"; }
  std::unique_ptr<Compiler> compiler(int /*local*/) const override { return make_cpu_compiler(); }

  Memory allocate(int /*local*/, std::size_t bytes) override {
    if (bytes == 0) return {};
    void* memory = nullptr;
    if (posix_memalign(&memory, kBufferAlignment, bytes) != 0) {
      fail<DeviceError>("cannot allocate {} bytes: the host is out of memory", bytes);
    }
    return {static_cast<std::byte*>(memory), [](std::byte* allocated) { std::free(allocated); }};
  }

  void copy(int /*local*/, void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void synchronize(const std::function<void()>& /*poll*/) override {}

  SharedMemory allocate_shared(std::size_t bytes) override { return allocate_shared_on_host(bytes); }
  Memory map_shared(const std::string& handle) override { return map_shared_on_host(handle); }
  Memory allocate_pinned(std::size_t bytes) override { return allocate(0, bytes); }
  std::unique_ptr<Copy> make_copy(CopyWay /*way*/) override { return std::make_unique<CpuCopy>(); }

  std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) override {
    return std::make_unique<CpuExecutable>(team_, *this, programs);
  }

 private:
  Team& team_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(Team& team) { return std::make_unique<CpuBackend>(team); }

}  // namespace wefft
