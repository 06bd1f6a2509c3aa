// Runs the same programs and the same generated source as a GPU does, one step after another.
#include <cstdlib>
#include <cstring>

#include "planner/fail.hpp"
#include "runtime/addresses.hpp"
#include "runtime/backend.hpp"
#include "runtime/cpu/host_fft.hpp"
#include "runtime/cpu/host_kernel.hpp"

namespace wefft {
namespace {

class CpuExecutable : public Executable {
 public:
  CpuExecutable(detail::Communicator& communicator, const std::vector<Program>& programs)
      : communicator_(communicator), programs_(programs) {}

  std::size_t library_bytes() const override { return 0; }

  void load(const std::vector<CompiledKernel>& kernels, const std::vector<Scratch>& scratch,
            Turnstile& /*turnstile*/) override {
    scratch_ = scratch;
    kernels_.resize(kernels.size());
    for (int step = 0; step < count(kernels); ++step) {
      if (kernels[step].binaries.empty()) continue;
      Kernel& kernel = kernels_[step];
      kernel.code = std::make_unique<LoadedHostKernel>(kernels[step].source, *kernels[step].binaries.front());
      for (const Program& program : programs_) {
        kernel.launches.push_back(make_launch(std::get<KernelStep>(program.steps[step].work)));
        Addresses{programs_, scratch_, {}}.resolve(kernel.launches.back().tables, nullptr,
                                                   kernel.tables.emplace_back());
      }
    }
  }

  void connect() override {}

  void run(const Call& call) override {
    const Addresses addresses{programs_, scratch_, call.arguments};
    for (const StagingCopy& copy : call.before) std::memcpy(copy.to, copy.from, copy.bytes);
    for (int step = 0; step < count(kernels_); ++step) {
      if (call.only_step.value_or(step) != step) continue;
      for (int local = 0; local < count(programs_); ++local) run_step(addresses, local, step);
    }
    for (const StagingCopy& copy : call.after) std::memcpy(copy.to, copy.from, copy.bytes);
  }

 private:
  struct Kernel {
    std::unique_ptr<LoadedHostKernel> code;
    // For each local rank.
    std::vector<KernelLaunch> launches;
    std::vector<std::vector<std::uint64_t>> tables;
  };

  void run_step(const Addresses& addresses, int local, int step) {
    const Program& program = programs_[local];
    if (const auto* library = std::get_if<LibraryStep>(&program.steps[step].work)) {
      if (library->load.empty()) return;
      run_host_fft(*library, program.values[0].element.precision, addresses.of(library->load[0]),
                   addresses.of(library->store[0]));
    } else if (const auto* messages = std::get_if<ExchangeStep>(&program.steps[step].work)) {
      exchange(addresses, *messages, step);
    } else {
      const Kernel& kernel = kernels_[step];
      std::vector<std::uint64_t> words;
      addresses.resolve(kernel.launches[local].arguments, kernel.tables[local].data(), words);
      kernel.code->launch(kernel.launches[local].blocks, words.data(), random_);
    }
  }

  void exchange(const Addresses& addresses, const ExchangeStep& messages, int step) {
    for (const Message& receive : messages.receives) {
      if (!addresses.is_local(receive.peer)) continue;
      std::memcpy(addresses.of(receive.piece), addresses.of(addresses.send_for(receive, step).piece),
                  addresses.bytes(receive));
    }
    communicator_.exchange(addresses.remote(messages.sends), addresses.remote(messages.receives));
  }

  detail::Communicator& communicator_;
  const std::vector<Program>& programs_;
  std::vector<Scratch> scratch_;
  std::vector<Kernel> kernels_;
  std::minstd_rand random_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(detail::Communicator& communicator) : communicator_(communicator) {}

  Gpu gpu() const override { return {}; }
  bool ranks_map_each_other() const override { return true; }
  std::string name() const override { return "the CPU"; }
  std::unique_ptr<Compiler> compiler(int /*local*/) const override { return make_host_compiler(); }

  Memory allocate(int /*local*/, std::size_t bytes) override {
    if (bytes == 0) return {};
    void* memory = nullptr;
    if (posix_memalign(&memory, kBufferAlignment, bytes) != 0) {
      fail<DeviceError>("cannot allocate {} bytes: the host is out of memory", bytes);
    }
    return {static_cast<std::byte*>(memory), [](std::byte* allocated) { std::free(allocated); }};
  }

  void copy(int /*local*/, void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void synchronize() override {}
  std::unique_ptr<Turnstile> make_turnstile() override { return std::make_unique<Turnstile>(); }

  std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) override {
    return std::make_unique<CpuExecutable>(communicator_, programs);
  }

 private:
  detail::Communicator& communicator_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(detail::Communicator& communicator) {
  return std::make_unique<CpuBackend>(communicator);
}

}  // namespace wefft
